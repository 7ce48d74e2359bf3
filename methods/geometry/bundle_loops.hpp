// Parallel loops that take the rows or the columns of images through a function of whole lines.
#pragma once

#include "methods/geometry/bundle.hpp"
#include "runtime/core/block.hpp"
#include "runtime/method/context.hpp"

namespace sinoflow {

/// Images of one size. Strides are in values.
template <class T>
struct ImageStack {
  T* values = nullptr;
  std::size_t images = 0;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t row_stride = 0;
  std::size_t image_stride = 0;

  T* row(std::size_t image, std::size_t index) const {
    return values + image * image_stride + index * row_stride;
  }

  ImageStack part(Range some_rows, Range some_columns) const {
    return {row(0, some_rows.begin) + some_columns.begin,
            images,
            some_rows.size(),
            some_columns.size(),
            row_stride,
            image_stride};
  }

  ImageStack<const T> read_only() const { return {values, images, rows, columns, row_stride, image_stride}; }
};

/// The slices of a block.
template <class T, class Byte>
auto images_of(const BasicBlock<Byte>& block) {
  auto* values = block.template view<T>().data;
  return ImageStack<std::remove_pointer_t<decltype(values)>>{
      values, block.slices.size(), block.lines, block.columns, block.columns, block.slice_stride / sizeof(T)};
}

/// An odd number of cache lines, so that a column spreads over all sets of the cache.
constexpr std::size_t spread_stride(std::size_t columns) {
  return (divide_up(columns, bundle_lines) | 1U) * bundle_lines;
}

/// What `take_images` uses up.
Bytes image_stack_bytes(std::size_t images, std::size_t rows, std::size_t columns);

/// Their rows are `spread_stride` apart. The `bundle_lines` values before the first and after the last may be
/// read.
ImageStack<float> take_images(Arena& arena, std::size_t images, std::size_t rows, std::size_t columns);

/// Fills an output bundle from an input bundle. Lines that the image lacks hold zeros or repeat its last.
using BundleFunction = FunctionRef<void(const BundleValue* input, BundleValue* output, Arena& scratch)>;

/// What the loops take of a worker's memory, besides what the function does.
constexpr Bytes bundle_loop_bytes(std::size_t input_length, std::size_t output_length) {
  return bytes_for<BundleValue>(input_length + output_length);
}

// A line of `to` may lie in the memory of the same line of `from`.
void map_rows(const ImageStack<const float>& from, const ImageStack<float>& to, BundleFunction function,
              const Context& context);
void map_columns(const ImageStack<const float>& from, const ImageStack<float>& to, BundleFunction function,
                 const Context& context);

/// Calls `task(image, lines, worker)` for each bundle of `lines` in each of `images`.
void for_each_bundle(std::size_t images, std::size_t lines, const Context& context,
                     FunctionRef<void(std::size_t, Range, Worker&)> task);

}  // namespace sinoflow
