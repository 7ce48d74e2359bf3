// There is no stored plan: the bins of a ray that reach a strip follow from two multiplications, and the
// weights are polynomials. Each cell takes its samples in the order of the rays and bins, however thick the
// strip is, so the bits do not depend on the batch.
#include "methods/recon/gridding.hpp"

#include "methods/recon/line_pairs.hpp"

namespace sinoflow::SINOFLOW_ISA {
namespace {

template <std::size_t taps>
class Weights {
 public:
  explicit Weights(const GriddingWindow& window) {
    for (std::size_t n = 0; n < terms; ++n) coefficients_[n] = broadcast(window.coefficients[n]);
  }

  Floats at(Floats distance) const {
    constexpr float reach = taps / 2.0F;
    const Floats z = maximum(multiply_add(-distance, distance, broadcast(reach * reach)), Floats{});
    Floats sum = coefficients_[terms - 1];
#pragma GCC unroll 8
    for (std::size_t n = terms - 1; n > 0; --n) sum = multiply_add(sum, z, coefficients_[n - 1]);
    return sum * z;
  }

 private:
  static constexpr std::size_t terms = GriddingWindow::terms_for(taps);
  Floats coefficients_[terms];
};

/// `count` floats, again and again across the vector.
template <std::size_t count>
Floats repeated(const float* values) {
  if constexpr (count == 1) {
    return broadcast(*values);
  } else if constexpr (count == 2) {
    std::uint64_t pair = 0;
    __builtin_memcpy(&pair, values, sizeof pair);
    return reinterpret_cast<Floats>(broadcast(pair));
  } else {
#if defined(__AVX512F__)
    return _mm512_broadcast_f32x4(_mm_loadu_ps(values));
#elif defined(__AVX2__)
    return _mm256_broadcast_ps(reinterpret_cast<const __m128*>(values));
#else
    return load(values);
#endif
  }
}

/// The samples of one fan that reach a strip, a few at a time. Rays cross a strip in short runs, which are
/// queued so that the weights are worked out in full vectors.
template <std::size_t taps>
class SampleQueue {
 public:
  static constexpr std::size_t chunk = 64;
  /// The queue is kept this much longer than a chunk, for prefetching.
  static constexpr std::size_t lookahead = 32;

  /// The strip's rows are the frequencies from `lowest` to `highest`.
  SampleQueue(const FourierPlan& plan, Fan fan, float lowest, float highest)
      : ray_(fan.rays),
        end_of_rays_(fan.rays + fan.count),
        bins_(static_cast<float>(plan.bins)),
        bin_stride_(static_cast<std::int32_t>(plan.bin_stride)),
        // With room for rounding: a sample too many has weight 0, but one too few would change the bits.
        bottom_(maximum(0.0F, (lowest - reach) * (1 - 0x1p-20F))),
        top_((highest + reach) * (1 + 0x1p-20F)) {}

  /// Drops the last chunk, and returns the size of the next.
  std::size_t advance(const Weights<taps>& weights) {
    for (std::size_t i = 0; i < lookahead + float_lanes; i += float_lanes) {
      store(samples + i, load(samples + chunk + i));
      store(rows + i, load(rows + chunk + i));
      store(cells_ + i, load(cells_ + chunk + i));
    }
    size_ -= minimum(size_, chunk);
    fill();
    const std::size_t count = minimum(size_, chunk);
    for (std::size_t i = 0; i < count; i += float_lanes) weigh(weights, i);
    return count;
  }

  static constexpr std::size_t capacity = chunk + lookahead + float_lanes;
  /// Of each sample: its index in the spectra, its frequency across, and its first cell with the weights from
  /// there on.
  alignas(vector_bytes) std::int32_t samples[capacity] = {};
  alignas(vector_bytes) float rows[capacity] = {};
  alignas(vector_bytes) std::int32_t first_cells[chunk] = {};
  alignas(vector_bytes) float cell_weights[taps][chunk] = {};

 private:
  static constexpr float reach = taps / 2.0F;

  void fill() {
    std::size_t size = size_;
    std::int32_t done = done_;
    const Ray* ray = ray_;
    while (size < chunk + lookahead && ray != end_of_rays_) {
      const float entry = bottom_ * ray->bins_per_row;
      if (entry >= bins_) break;  // The rays that follow are flatter still.
      const std::int32_t first = static_cast<std::int32_t>(entry) + (bottom_ > 0 ? 1 : 0) + done;
      const auto end = static_cast<std::int32_t>(minimum(top_ * ray->bins_per_row + 1, bins_));
      const Ints bins = lane_numbers() + first;
      store(samples + size, bins + static_cast<std::int32_t>(ray->angle) * bin_stride_);
      store(rows + size, to_floats(bins) * ray->rows_per_bin);
      store(cells_ + size, to_floats(bins) * ray->cells_per_bin);

      constexpr auto most = static_cast<std::int32_t>(float_lanes);
      if (end - first > most) {
        size += float_lanes;
        done += most;
      } else {
        size += maximum(end - first, 0);
        done = 0;
        ++ray;
      }
    }
    size_ = size;
    done_ = done;
    ray_ = ray;
  }

  void weigh(const Weights<taps>& weights, std::size_t first) {
    const Floats cell = load(cells_ + first);
    const Ints truncated = to_ints(cell);
    const Ints below = truncated + (to_floats(truncated) > cell);
    const Floats fraction = cell - to_floats(below);
    constexpr auto taps_below = static_cast<std::int32_t>(taps / 2 - 1);
    store(first_cells + first, below - taps_below);
#pragma GCC unroll 6
    for (std::size_t tap = 0; tap < taps; ++tap) {
      store(cell_weights[tap] + first, weights.at(fraction + (taps_below - static_cast<float>(tap))));
    }
  }

  alignas(vector_bytes) float cells_[capacity] = {};
  std::size_t size_ = 0;
  const Ray* ray_;
  const Ray* end_of_rays_;
  /// Bins of this ray that are queued already.
  std::int32_t done_ = 0;
  float bins_;
  std::int32_t bin_stride_;
  float bottom_;
  float top_;
};

/// `halves` point to frequency 0 in the two fans' own stretches of the strip.
template <std::size_t taps, std::size_t depth>
void spread(const FourierPlan& plan, const float* spectra, std::size_t first_row, Complex* rising_half,
            Complex* falling_half) {
  using Queue = SampleQueue<taps>;
  const Weights<taps> weights(plan.window);
  const Floats strip_rows =
      to_floats(lane_numbers() / static_cast<int>(depth)) + (static_cast<float>(first_row) + 1 - taps / 2.0F);

  const auto add = [&](const Queue& queue, std::size_t i, Complex* half) __attribute__((always_inline)) {
    __builtin_prefetch(spectra + 2 * depth * static_cast<std::size_t>(queue.samples[i + Queue::lookahead]));
    const float* const sample = spectra + 2 * depth * static_cast<std::size_t>(queue.samples[i]);
    const Complex column = Complex{repeated<depth>(sample), repeated<depth>(sample + depth)} *
                           weights.at(strip_rows - queue.rows[i]);
    Complex* const cells = half + queue.first_cells[i];
#pragma GCC unroll 6
    for (std::size_t tap = 0; tap < taps; ++tap) {
      const Floats weight = broadcast(queue.cell_weights[tap][i]);
      cells[tap].re = multiply_add(column.re, weight, cells[tap].re);
      cells[tap].im = multiply_add(column.im, weight, cells[tap].im);
    }
  };

  // A sample waits for the cells that the one before it wrote. The two fans share none, so they take turns.
  Queue rising(plan, plan.fans[0], strip_rows[0], strip_rows[float_lanes - 1]);
  Queue falling(plan, plan.fans[1], strip_rows[0], strip_rows[float_lanes - 1]);
  for (;;) {
    const std::size_t rising_count = rising.advance(weights);
    const std::size_t falling_count = falling.advance(weights);
    if (rising_count + falling_count == 0) return;
    const std::size_t both = minimum(rising_count, falling_count);
    for (std::size_t i = 0; i < both; ++i) {
      add(rising, i, rising_half);
      add(falling, i, falling_half);
    }
    for (std::size_t i = both; i < rising_count; ++i) add(rising, i, rising_half);
    for (std::size_t i = both; i < falling_count; ++i) add(falling, i, falling_half);
  }
}

template <std::size_t taps>
auto spread_for(std::size_t depth) {
  return depth == 1 ? spread<taps, 1> : depth == 2 ? spread<taps, 2> : spread<taps, FourierPlan::most_slices>;
}

void add_to(Complex* sums, const Complex* terms, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) sums[i] = sums[i] + terms[i];
}

}  // namespace

Complex* fill_strip(const FourierPlan& plan, const FourierBatch& batch, std::size_t first_row,
                    Complex* buffer) {
  const std::size_t middle = plan.down.fft.length / 2;
  const std::size_t reach = plan.window.taps / 2;
  const std::size_t size = 2 * middle + plan.strip_margin();
  for (std::size_t i = 0; i < size; ++i) buffer[i] = Complex{};

  // Each half reaches `reach` cells over both of its ends.
  Complex* const rising = buffer + reach;
  Complex* const falling = buffer + size - 1 - reach;
  const auto spread = plan.window.taps == GriddingWindow::narrow
                          ? spread_for<GriddingWindow::narrow>(batch.depth)
                          : spread_for<GriddingWindow::wide>(batch.depth);
  spread(plan, batch.spectra, first_row, rising, falling);

  add_to(rising, falling, reach + 1);
  add_to(falling - reach, rising - reach, reach);
  add_to(falling - middle, rising + middle, reach + 1);
  add_to(rising + middle - reach, falling - middle - reach, reach);
  __builtin_memmove(rising + middle, falling - middle, middle * sizeof(Complex));
  return rising;
}

}  // namespace sinoflow::SINOFLOW_ISA
