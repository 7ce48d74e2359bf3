// Parallel loops that take the rows or the columns of images through a function of whole lines.
#pragma once

#include "kernels/interpolate/line_pack.hpp"
#include "kernels/simd/planes.hpp"
#include "methods/common/parallel_loops.hpp"

namespace sinoflow::methods {

/// What `take_images` uses up.
Bytes images_bytes(std::size_t images, std::size_t rows, std::size_t columns);

/// Their rows are `spread_stride` apart. The `pack_lines` values before the first and after the last may be
/// read.
Planes take_images(Arena& arena, std::size_t images, std::size_t rows, std::size_t columns);

/// Fills an output pack from an input pack. Lines that the image lacks hold zeros or repeat its last.
using PackFunction = FunctionRef<void(const PackedValues* input, PackedValues* output, Arena& scratch)>;

/// What the loops take of a worker's memory, besides what the function does.
constexpr Bytes pack_loop_bytes(std::size_t input_length, std::size_t output_length) {
  return bytes_for<PackedValues>(input_length + output_length);
}

// A line of `to` may lie in the memory of the same line of `from`.
void map_rows(const ConstPlanes& from, const Planes& to, PackFunction function, const Context& context);
void map_columns(const ConstPlanes& from, const Planes& to, PackFunction function, const Context& context);

}  // namespace sinoflow::methods
