#include "methods/common/pack_loops.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/interpolate/geometry_kernels.hpp"
#include "kernels/simd/dispatch.hpp"

namespace sinoflow::methods {
namespace {

/// Each row of a strip is a cache miss that the processor cannot foresee.
template <class T, class Copy>
void down_strip(const BasicPlanes<T>& stack, std::size_t image, Range strip, Copy copy) {
  constexpr std::size_t rows_ahead = 16;
  for (std::size_t row = 0; row < stack.lines; ++row) {
    __builtin_prefetch(stack.line(image, std::min(row + rows_ahead, stack.lines - 1)) + strip.end - 1);
    T* const values = stack.line(image, row) + strip.begin;
    // A constant size makes the copy a few instructions.
    strip.size() == pack_lines ? copy(row, values, sizeof(PackedValues))
                               : copy(row, values, strip.size() * sizeof(float));
  }
}

}  // namespace

Bytes images_bytes(std::size_t images, std::size_t rows, std::size_t columns) {
  return bytes_for<float>(images * rows * spread_stride(columns) + 2 * pack_lines);
}

Planes take_images(Arena& arena, std::size_t images, std::size_t rows, std::size_t columns) {
  float* const memory = arena.take<float>(images_bytes(images, rows, columns) / sizeof(float)).data();
  const std::size_t stride = spread_stride(columns);
  return {memory + pack_lines, images, rows, columns, rows * stride, stride};
}

void map_rows(const ConstPlanes& from, const Planes& to, PackFunction function, const Context& context) {
  const GeometryKernels& kernel = active_kernels<GeometryKernels>();
  for_each_piece(
      context, {0, from.slices}, from.lines, pack_lines, [&](std::size_t image, Range rows, Worker& worker) {
        PackedValues* const input = worker.scratch.take<PackedValues>(from.columns).data();
        PackedValues* const output = worker.scratch.take<PackedValues>(to.columns).data();
        kernel.pack_rows(from.line(image, rows.begin), from.line_stride, rows.size(), from.columns, input);
        function(input, output, worker.scratch);
        kernel.unpack_rows(output, to.line(image, rows.begin), to.line_stride, rows.size(), to.columns);
      });
}

void map_columns(const ConstPlanes& from, const Planes& to, PackFunction function, const Context& context) {
  for_each_piece(context, {0, from.slices}, from.columns, pack_lines,
                 [&](std::size_t image, Range strip, Worker& worker) {
                   PackedValues* const input = worker.scratch.take<PackedValues>(from.lines).data();
                   PackedValues* const output = worker.scratch.take<PackedValues>(to.lines).data();
                   if (strip.size() < pack_lines) std::fill_n(input, from.lines, PackedValues{});
                   down_strip(from, image, strip, [&](std::size_t row, const float* values, Bytes size) {
                     std::memcpy(input[row].of_line, values, size);
                   });
                   function(input, output, worker.scratch);
                   down_strip(to, image, strip, [&](std::size_t row, float* values, Bytes size) {
                     std::memcpy(values, output[row].of_line, size);
                   });
                 });
}

}  // namespace sinoflow::methods
