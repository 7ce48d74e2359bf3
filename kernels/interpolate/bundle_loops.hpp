// Parallel loops that take the rows or the columns of images through a function of whole lines.
#pragma once

#include "kernels/interpolate/bundle.hpp"
#include "kernels/simd/planes.hpp"
#include "runtime/core/block.hpp"
#include "runtime/method/context.hpp"

namespace sinoflow {

/// The slices of a block.
template <class T, class Byte>
auto images_of(const BasicBlock<Byte>& block) {
  auto* values = block.template view<T>().data;
  return BasicPlanes<std::remove_pointer_t<decltype(values)>>{values, block.slices.size(), block.lines,
                                                              block.columns, block.slice_stride / sizeof(T)};
}

/// What `take_images` uses up.
Bytes images_bytes(std::size_t images, std::size_t rows, std::size_t columns);

/// Their rows are `spread_stride` apart. The `bundle_lines` values before the first and after the last may be
/// read.
Planes take_images(Arena& arena, std::size_t images, std::size_t rows, std::size_t columns);

/// Fills an output bundle from an input bundle. Lines that the image lacks hold zeros or repeat its last.
using BundleFunction = FunctionRef<void(const BundleValue* input, BundleValue* output, Arena& scratch)>;

/// What the loops take of a worker's memory, besides what the function does.
constexpr Bytes bundle_loop_bytes(std::size_t input_length, std::size_t output_length) {
  return bytes_for<BundleValue>(input_length + output_length);
}

// A line of `to` may lie in the memory of the same line of `from`.
void map_rows(const ConstPlanes& from, const Planes& to, BundleFunction function, const Context& context);
void map_columns(const ConstPlanes& from, const Planes& to, BundleFunction function, const Context& context);

/// Calls `task(image, lines, worker)` for each bundle of `lines` in each of `images`.
void for_each_bundle(std::size_t images, std::size_t lines, const Context& context,
                     FunctionRef<void(std::size_t, Range, Worker&)> task);

}  // namespace sinoflow
