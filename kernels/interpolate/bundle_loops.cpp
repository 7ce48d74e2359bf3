#include "kernels/interpolate/bundle_loops.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/interpolate/geometry_kernels.hpp"
#include "kernels/simd/dispatch.hpp"

namespace sinoflow {
namespace {

/// Each row of a strip is a cache miss that the processor cannot foresee.
template <class T, class Copy>
void down_strip(const BasicPlanes<T>& stack, std::size_t image, Range strip, Copy copy) {
  constexpr std::size_t rows_ahead = 16;
  for (std::size_t row = 0; row < stack.lines; ++row) {
    __builtin_prefetch(stack.line(image, std::min(row + rows_ahead, stack.lines - 1)) + strip.end - 1);
    T* const values = stack.line(image, row) + strip.begin;
    // A constant size makes the copy a few instructions.
    strip.size() == bundle_lines ? copy(row, values, sizeof(BundleValue))
                                 : copy(row, values, strip.size() * sizeof(float));
  }
}

}  // namespace

Bytes images_bytes(std::size_t images, std::size_t rows, std::size_t columns) {
  return bytes_for<float>(images * rows * spread_stride(columns) + 2 * bundle_lines);
}

Planes take_images(Arena& arena, std::size_t images, std::size_t rows, std::size_t columns) {
  float* const memory = arena.take<float>(images_bytes(images, rows, columns) / sizeof(float)).data();
  const std::size_t stride = spread_stride(columns);
  return {memory + bundle_lines, images, rows, columns, rows * stride, stride};
}

void for_each_bundle(std::size_t images, std::size_t lines, const Context& context,
                     FunctionRef<void(std::size_t, Range, Worker&)> task) {
  const std::size_t bundles = divide_up(lines, bundle_lines);
  context.for_each(images * bundles, [&](std::size_t index, Worker& worker) {
    task(index / bundles, Range{0, lines}.piece(index % bundles * bundle_lines, bundle_lines), worker);
  });
}

void map_rows(const ConstPlanes& from, const Planes& to, BundleFunction function, const Context& context) {
  const GeometryKernels& kernel = kernels<GeometryKernels>();
  for_each_bundle(from.slices, from.lines, context, [&](std::size_t image, Range rows, Worker& worker) {
    BundleValue* const input = worker.scratch.take<BundleValue>(from.columns).data();
    BundleValue* const output = worker.scratch.take<BundleValue>(to.columns).data();
    kernel.bundle_rows(from.line(image, rows.begin), from.line_stride, rows.size(), from.columns, input);
    function(input, output, worker.scratch);
    kernel.unbundle_rows(output, to.line(image, rows.begin), to.line_stride, rows.size(), to.columns);
  });
}

void map_columns(const ConstPlanes& from, const Planes& to, BundleFunction function, const Context& context) {
  for_each_bundle(from.slices, from.columns, context, [&](std::size_t image, Range strip, Worker& worker) {
    BundleValue* const input = worker.scratch.take<BundleValue>(from.lines).data();
    BundleValue* const output = worker.scratch.take<BundleValue>(to.lines).data();
    if (strip.size() < bundle_lines) std::fill_n(input, from.lines, BundleValue{});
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
