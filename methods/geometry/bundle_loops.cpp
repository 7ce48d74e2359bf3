#include "methods/geometry/bundle_loops.hpp"

#include <algorithm>
#include <cstring>

#include "methods/geometry/geometry_kernels.hpp"
#include "methods/simd/dispatch.hpp"

namespace sinoflow {
namespace {

/// Each row of a strip is a cache miss that the processor cannot foresee.
template <class T, class Copy>
void down_strip(const ImageStack<T>& stack, std::size_t image, Range strip, Copy copy) {
  constexpr std::size_t rows_ahead = 16;
  for (std::size_t row = 0; row < stack.rows; ++row) {
    __builtin_prefetch(stack.row(image, std::min(row + rows_ahead, stack.rows - 1)) + strip.end - 1);
    T* const values = stack.row(image, row) + strip.begin;
    // A constant size makes the copy a few instructions.
    strip.size() == bundle_lines ? copy(row, values, sizeof(BundleValue))
                                 : copy(row, values, strip.size() * sizeof(float));
  }
}

}  // namespace

Bytes image_stack_bytes(std::size_t images, std::size_t rows, std::size_t columns) {
  return bytes_for<float>(images * rows * spread_stride(columns) + 2 * bundle_lines);
}

ImageStack<float> take_images(Arena& arena, std::size_t images, std::size_t rows, std::size_t columns) {
  float* const memory = arena.take<float>(image_stack_bytes(images, rows, columns) / sizeof(float)).data();
  const std::size_t stride = spread_stride(columns);
  return {memory + bundle_lines, images, rows, columns, stride, rows * stride};
}

void for_each_bundle(std::size_t images, std::size_t lines, const Context& context,
                     FunctionRef<void(std::size_t, Range, Worker&)> task) {
  const std::size_t bundles = divide_up(lines, bundle_lines);
  context.for_each(images * bundles, [&](std::size_t index, Worker& worker) {
    task(index / bundles, Range{0, lines}.piece(index % bundles * bundle_lines, bundle_lines), worker);
  });
}

void map_rows(const ImageStack<const float>& from, const ImageStack<float>& to, BundleFunction function,
              const Context& context) {
  const GeometryKernels& kernel = kernels<GeometryKernels>();
  for_each_bundle(from.images, from.rows, context, [&](std::size_t image, Range rows, Worker& worker) {
    BundleValue* const input = worker.scratch.take<BundleValue>(from.columns).data();
    BundleValue* const output = worker.scratch.take<BundleValue>(to.columns).data();
    kernel.bundle_rows(from.row(image, rows.begin), from.row_stride, rows.size(), from.columns, input);
    function(input, output, worker.scratch);
    kernel.unbundle_rows(output, to.row(image, rows.begin), to.row_stride, rows.size(), to.columns);
  });
}

void map_columns(const ImageStack<const float>& from, const ImageStack<float>& to, BundleFunction function,
                 const Context& context) {
  for_each_bundle(from.images, from.columns, context, [&](std::size_t image, Range strip, Worker& worker) {
    BundleValue* const input = worker.scratch.take<BundleValue>(from.rows).data();
    BundleValue* const output = worker.scratch.take<BundleValue>(to.rows).data();
    if (strip.size() < bundle_lines) std::fill_n(input, from.rows, BundleValue{});
    down_strip(from, image, strip, [&](std::size_t row, const float* values, Bytes size) {
      std::memcpy(input[row].of_line, values, size);
    });
    function(input, output, worker.scratch);
    down_strip(to, image, strip, [&](std::size_t row, float* values, Bytes size) {
      std::memcpy(values, output[row].of_line, size);
    });
  });
}

}  // namespace sinoflow
