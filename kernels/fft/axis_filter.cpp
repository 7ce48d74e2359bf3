#include "kernels/fft/axis_filter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/fft/fft_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline kernels {
namespace {

AxisFilter with_response(const PaddedAxis& axis, const FftPlan& fft,
                         FunctionRef<std::complex<double>(std::size_t)> response, Arena& tables) {
  const std::span<Phasor> scrambled = tables.take<Phasor>(axis.length);
  for (std::size_t bin = 0; bin < axis.length; ++bin) {
    const std::complex<double> factor = response(bin) / static_cast<double>(axis.length);
    // Less changes no result, and would lead to subnormal numbers, which are slow.
    const auto rounded = [](double part) { return std::abs(part) < 1e-20 ? 0 : static_cast<float>(part); };
    scrambled[fft.place[bin]] = {rounded(factor.real()), rounded(factor.imag())};
  }
  return {axis, fft, scrambled.data()};
}

}  // namespace

void check_filter_length(const PaddedAxis& axis) {
  if (axis.length <= longest_fft) return;
  throw Error(fmt::format("an axis of {} values, with its padding, is too long to filter", axis.length),
              "Crop it with the loader's 'preview'.");
}

Bytes axis_filter_bytes(const PaddedAxis& axis) {
  return fft_table_bytes(axis.length) + bytes_for<Phasor>(axis.length);
}

Bytes axis_buffer_bytes(const PaddedAxis& axis) { return bytes_for<float>(fft_buffer_floats(axis.length)); }

AxisFilter make_axis_filter(const PaddedAxis& axis,
                            FunctionRef<std::complex<double>(std::size_t bin)> response, Arena& tables) {
  const FftPlan fft = make_fft_plan(axis.length, tables);
  return with_response(axis, fft, response, tables);
}

AxisFilter make_even_convolution(const PaddedAxis& axis, std::span<const float> half_kernel, Arena& tables,
                                 Arena scratch) {
  const FftPlan fft = make_fft_plan(axis.length, tables);
  const std::span<float> buffer = scratch.take<float>(fft_buffer_floats(axis.length));
  const std::size_t element = 2 * fft_lanes();
  std::ranges::fill(buffer, 0.0F);
  for (std::size_t offset = 0; offset < half_kernel.size(); ++offset) {
    buffer[offset * element] = buffer[(axis.length - offset) % axis.length * element] = half_kernel[offset];
  }
  active_kernels<FftKernels>().to_scrambled(fft, buffer.data(), false);
  const auto response = [&](std::size_t bin) { return double{buffer[fft.place[bin] * element]}; };
  return with_response(axis, fft, response, tables);
}

void filter_real_columns(const AxisFilter& filter, const View<const float>& from, const View<float>& to,
                         std::size_t row, Range columns, Arena scratch) {
  const Range left = columns.piece(columns.begin, fft_lanes());
  const auto halves = [&]<class Float>(const View<Float>& view) {
    Float* const line = view.line(0, row);
    return ComplexStrip<Float>{{line + left.begin, left.size(), view.angle_stride},
                               {line + left.end, columns.end - left.end, view.angle_stride}};
  };
  active_kernels<AxisKernels>().down_columns(
      filter, halves(from), halves(to), scratch.take<float>(fft_buffer_floats(filter.axis.length)).data());
}

}  // namespace sinoflow::inline kernels
