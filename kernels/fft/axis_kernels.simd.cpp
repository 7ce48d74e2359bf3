#include "kernels/fft/axis_filter.hpp"
#include "kernels/fft/lane_fft.hpp"
#include "kernels/simd/transpose.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

constexpr std::size_t width = lanes<float>;

Floats load_some(const float* from, std::size_t count) {
  return count == width ? load(from) : load_first(from, count);
}

void store_some(float* to, Floats values, std::size_t count) {
  count == width ? store(to, values) : store_first(to, values, count);
}

void pad_with_mean(const PaddedAxis& axis, Complex* data) {
  // Relative to the first sample, so that the sum stays small and keeps its digits.
  const Complex first = data[axis.before];
  Complex sum{};
  for (std::size_t i = 0; i < axis.size; ++i) sum = sum + (data[axis.before + i] - first);
  const Complex mean = first + sum * (1 / static_cast<float>(axis.size));
  for (std::size_t i = 0; i < axis.before; ++i) data[i] = mean;
  for (std::size_t i = axis.before + axis.size; i < axis.length; ++i) data[i] = mean;
}

void alternate(Complex* data, std::size_t length) {
  for (std::size_t i = 1; i < length; i += 2) data[i] = {-data[i].re, -data[i].im};
}

void apply(const AxisFilter& filter, Complex* data) {
  filter.pads_with_mean ? pad_with_mean(filter.axis, data) : fill_padding(filter.axis, data);
  if (filter.alternates) alternate(data, filter.axis.length);
  fft_filter(filter.fft, data,
             [response = filter.response](Complex bin, std::size_t place) { return bin * response[place]; });
  if (filter.alternates) alternate(data, filter.axis.length);
}

void down_columns(const AxisFilter& filter, ComplexStrip<const float> from, ComplexStrip<float> to,
                  float* buffer) {
  // The processor does not foresee a walk down the columns.
  constexpr std::size_t lookahead = 16;
  const std::size_t size = filter.axis.size;
  const auto read = [=](Strip<const float> strip, std::size_t line) {
    if (strip.count == 0) return Floats{};
    __builtin_prefetch(strip.first + minimum(line + lookahead, size - 1) * strip.line_stride);
    return load_some(strip.first + line * strip.line_stride, strip.count);
  };
  const auto write = [=](Strip<float> strip, std::size_t line, Floats values) {
    if (strip.count == 0) return;
    __builtin_prefetch(strip.first + minimum(line + lookahead, size - 1) * strip.line_stride);
    store_some(strip.first + line * strip.line_stride, values, strip.count);
  };
  Complex* const samples = as_complex(buffer) + filter.axis.before;
  for (std::size_t line = 0; line < size; ++line) {
    samples[line] = {read(from.real, line), read(from.imaginary, line)};
  }
  apply(filter, as_complex(buffer));
  for (std::size_t line = 0; line < size; ++line) {
    write(to.real, line, samples[line].re);
    write(to.imaginary, line, samples[line].im);
  }
}

[[gnu::noinline]] void load_lines(Strip<const float> strip, std::size_t size, Complex* samples,
                                  Floats Complex::*part) {
  for (std::size_t x = 0; x < size; x += width) {
    const std::size_t count = minimum(width, size - x);
    Floats square[width];
    for (std::size_t i = 0; i < width; ++i) {
      square[i] = i < strip.count ? load_some(strip.first + i * strip.line_stride + x, count) : Floats{};
    }
    transpose(square);
    for (std::size_t i = 0; i < count; ++i) samples[x + i].*part = square[i];
  }
}

[[gnu::noinline]] void store_lines(const Complex* samples, Floats Complex::*part, std::size_t size,
                                   Strip<float> strip) {
  if (strip.count == 0) return;
  for (std::size_t x = 0; x < size; x += width) {
    Floats square[width];
    for (std::size_t i = 0; i < width; ++i) square[i] = samples[minimum(x + i, size - 1)].*part;
    transpose(square);
    for (std::size_t i = 0; i < minimum(width, strip.count); ++i) {
      store_some(strip.first + i * strip.line_stride + x, square[i], minimum(width, size - x));
    }
  }
}

void along_lines(const AxisFilter& filter, ComplexStrip<const float> from, ComplexStrip<float> to,
                 float* buffer) {
  const std::size_t size = filter.axis.size;
  Complex* const samples = as_complex(buffer) + filter.axis.before;
  load_lines(from.real, size, samples, &Complex::re);
  load_lines(from.imaginary, size, samples, &Complex::im);
  apply(filter, as_complex(buffer));
  store_lines(samples, &Complex::re, size, to.real);
  store_lines(samples, &Complex::im, size, to.imaginary);
}

}  // namespace

template <>
constinit const AxisKernels Target::table<AxisKernels>{down_columns, along_lines};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
