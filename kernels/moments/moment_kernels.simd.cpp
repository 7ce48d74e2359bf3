#include "kernels/moments/moment_kernels.hpp"

#include "kernels/simd/vector.hpp"

// No multiply is fused with an add, so every instruction set gives the same bits.

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

using Doubles = Vector<double>;
constexpr std::size_t step = lanes<double>;
constexpr double infinity = __builtin_inf();
constexpr double not_a_number = __builtin_nan("");

/// The least and the greatest sample so far.
struct Span {
  Doubles low;
  Doubles high;

  Span(const Tallies& totals, std::size_t at)
      : low(load(totals.minimum + at)), high(load(totals.maximum + at)) {}

  void include(Doubles samples) {
    low = minimum(samples, low);
    high = maximum(samples, high);
  }

  /// It is finite, and so is the product of two: an infinite sample then makes a sum infinite, and not NaN.
  Doubles reference() const {
    const Doubles limit = broadcast(1e150);
    return minimum(maximum(minimum(maximum(low, Doubles{}), high), -limit), limit);
  }

  auto is_finite() const { return (low > -infinity) & (high < infinity); }
};

auto is_nan(Doubles values) { return !(values <= infinity); }

/// Processors differ in the sign and the payload of the NaN that they make.
Doubles with_plain_nan(Doubles values) { return is_nan(values) ? broadcast(not_a_number) : values; }

/// The rows may lie in a chunk, far apart, and are too many for the processor to fetch ahead by itself.
Doubles load_row(Samples samples, std::size_t row, std::size_t at) {
  constexpr std::size_t ahead = 48;
  const double* const values = samples.values + row * samples.stride + at;
  __builtin_prefetch(values + ahead);
  return load(values);
}

void add_samples(const SampleRows& shape, Samples samples, const Tallies& totals) {
  struct Weights {
    double seen;
    double of_sum;
    double of_deviation;
  } weights[SampleRows::most_rows];
  const std::size_t rows = shape.rows;
  for (std::size_t row = 0; row < rows; ++row) {
    const auto seen = static_cast<double>(shape.seen + row);
    weights[row] = {seen, seen > 0 ? 1 / seen : 0, seen / (seen + 1)};
  }
  for (std::size_t at = 0; at < shape.width; at += step) {
    Span span(totals, at);
    Doubles reference = span.reference();
    Doubles sum = load(totals.sum + at);
    Doubles squared_deviations = load(totals.squared_deviations + at);
    for (std::size_t row = 0; row < rows; ++row) {
      const Doubles sample = load_row(samples, row, at);
      span.include(sample);
      span.low = is_nan(sample) ? sample : span.low;
      const Doubles former = reference;
      reference = span.reference();
      sum += (former - reference) * weights[row].seen;
      const Doubles excess = sample - reference;
      const Doubles deviation = excess - sum * weights[row].of_sum;
      squared_deviations += deviation * weights[row].of_deviation * deviation;
      sum += excess;
    }
    store(totals.minimum + at, span.low);
    store(totals.maximum + at, span.high);
    store(totals.sum + at, sum);
    store(totals.squared_deviations + at, squared_deviations);
  }
}

void add_products(const SampleRows& shape, Samples first, const Tallies& of_first, Samples second,
                  const Tallies& of_second, double* sums) {
  const Doubles seen_before = broadcast(static_cast<double>(shape.seen));
  for (std::size_t at = 0; at < shape.width; at += step) {
    Span first_span(of_first, at);
    Span second_span(of_second, at);
    Doubles reference = first_span.reference() * second_span.reference();
    Doubles sum = load(sums + at);
    Doubles seen = seen_before;
    for (std::size_t row = 0; row < shape.rows; ++row, seen += 1) {
      const Doubles a = load_row(first, row, at);
      const Doubles b = load_row(second, row, at);
      first_span.include(a);
      second_span.include(b);
      const Doubles former = reference;
      reference = first_span.reference() * second_span.reference();
      sum += (former - reference) * seen + (a * b - reference);
    }
    store(sums + at, sum);
  }
}

void finish_products(std::size_t width, std::size_t count, const Tallies& of_first, const Tallies& of_second,
                     double* sums) {
  for (std::size_t at = 0; at < width; at += step) {
    const Doubles reference = Span(of_first, at).reference() * Span(of_second, at).reference();
    store(sums + at, with_plain_nan(reference + load(sums + at) / static_cast<double>(count)));
  }
}

void finish_samples(std::size_t width, std::size_t count, const Tallies& totals) {
  const auto divisor = static_cast<double>(count);
  const Doubles nan = broadcast(not_a_number);
  for (std::size_t at = 0; at < width; at += step) {
    const Span span(totals, at);
    const Doubles variance = load(totals.squared_deviations + at) / divisor;
    store(totals.sum + at, with_plain_nan(span.reference() + load(totals.sum + at) / divisor));
    store(totals.squared_deviations + at, span.is_finite() ? with_plain_nan(variance) : nan);
    store(totals.minimum + at, with_plain_nan(span.low));
    store(totals.maximum + at, is_nan(span.low) ? nan : span.high);
  }
}

void square_mean(std::size_t width, const Tallies& finished) {
  for (std::size_t at = 0; at < width; at += step) {
    const Span span(finished, at);
    const Doubles mean = load(finished.sum + at);
    const Doubles square = with_plain_nan(mean * mean + load(finished.squared_deviations + at));
    const Doubles otherwise = is_nan(span.low) ? span.low : broadcast(infinity);
    store(finished.sum + at, span.is_finite() ? square : otherwise);
  }
}

}  // namespace

template <>
constinit const MomentKernels Target::table<MomentKernels>{add_samples, add_products, finish_products,
                                                           finish_samples, square_mean};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
