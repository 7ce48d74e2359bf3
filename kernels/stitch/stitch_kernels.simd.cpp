// Plain loops, which the compiler vectorises.
#include "kernels/stitch/stitch_kernels.hpp"

#include <cstdint>

#include "kernels/simd/dispatch.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

template <class T>
void copy_side(const JoinedSide& side, const T* line, std::size_t skipped, T* __restrict output) {
  const std::size_t count = side.width - skipped;
  const T* const from = line + side.first_column;
  if (side.is_mirrored) {
    for (std::size_t x = 0; x < count; ++x) output[x] = from[count - 1 - x];
  } else {
    for (std::size_t x = 0; x < count; ++x) output[x] = from[skipped + x];
  }
}

template <class T>
void repeat(T value, std::size_t count, T* output) {
  for (std::size_t x = 0; x < count; ++x) output[x] = value;
}

template <class T>
void join(const JoinSpec& spec, const T* left, const T* right, T* output) {
  T* const left_end = output + spec.margin + spec.left.width;
  T* const seam = output + spec.right_start();
  copy_side(spec.left, left, 0, output + spec.margin);
  if (spec.gap > 0) repeat(left_end[-1], spec.gap, left_end);

  const auto overlap = static_cast<int>(spec.overlap);
  const T* const rising = right + spec.right.column(0);
  if (spec.right.is_mirrored) {
    for (int step = 0; step < overlap; ++step)
      seam[step] = cross_faded(seam[step], rising[-step], step, overlap);
  } else {
    for (int step = 0; step < overlap; ++step)
      seam[step] = cross_faded(seam[step], rising[step], step, overlap);
  }
  copy_side(spec.right, right, spec.overlap, seam + spec.overlap);

  if (spec.margin == 0) return;
  T* const right_end = seam + spec.right.width;
  repeat(output[spec.margin], spec.margin, output);
  repeat(right_end[-1], spec.margin, right_end);
}

template <class T>
void average(const T* lines, std::size_t count, std::size_t columns, T* output) {
  constexpr std::size_t stretch = 512;
  for (std::size_t first = 0; first < columns; first += stretch) {
    const std::size_t present = columns - first < stretch ? columns - first : stretch;
    double sums[stretch];
    for (std::size_t x = 0; x < present; ++x) sums[x] = lines[first + x];
    for (std::size_t line = 1; line < count; ++line) {
      for (std::size_t x = 0; x < present; ++x) sums[x] += lines[line * columns + first + x];
    }
    for (std::size_t x = 0; x < present; ++x)
      output[first + x] = static_cast<T>(sums[x] / static_cast<double>(count));
  }
}

}  // namespace

template <>
constinit const StitchKernels<std::uint16_t> Target::table<StitchKernels<std::uint16_t>>{
    join<std::uint16_t>, average<std::uint16_t>};

template <>
constinit const StitchKernels<float> Target::table<StitchKernels<float>>{join<float>, average<float>};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
