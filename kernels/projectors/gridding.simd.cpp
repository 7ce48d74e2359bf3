// There is no stored plan: the bins of a ray that reach a strip follow from two multiplications, and the
// weights are polynomials. Each cell takes its samples in the order of the rays and bins, however thick the
// strip is, so the bits do not depend on the batch.
//
// Updating cells in memory is what takes the time. So bins 2n and 2n + 1 are spread together, as a *pair*,
// which reaches hardly more cells than one of them.
#include "kernels/projectors/gridding.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

template <std::size_t taps>
class Weights {
 public:
  explicit Weights(const GriddingWindow& window) {
    for (std::size_t n = 0; n < terms; ++n) coefficients_[n] = broadcast(window.coefficients[n]);
  }

  /// Each weight is a long chain of operations, so this many vectors are worked out in step.
  static constexpr std::size_t in_step = 4;

  /// Writes the weights at `distance(i)` from `to + i` on, for whole vectors of i, and at least up to
  /// `count`.
  template <class Distance>
  [[gnu::always_inline]] void write(float* to, std::size_t count, Distance distance) const {
    for (std::size_t first = 0; first < count; first += in_step * float_lanes) {
      Floats values[in_step];
      for (std::size_t i = 0; i < in_step; ++i) values[i] = distance(first + i * float_lanes);
      weigh(values);
      for (std::size_t i = 0; i < in_step; ++i) store(to + first + i * float_lanes, values[i]);
    }
  }

 private:
  [[gnu::always_inline]] void weigh(Floats (&values)[in_step]) const {
    constexpr float reach = taps / 2.0F;
    Floats sums[in_step];
    for (std::size_t i = 0; i < in_step; ++i) {
      const Floats signed_z = multiply_add(-values[i], values[i], broadcast(reach * reach));
      // A negative float is a negative integer too, and g++ makes one instruction of the integers' maximum.
      values[i] = reinterpret_cast<Floats>(maximum(reinterpret_cast<Ints>(signed_z), Ints{}));
      sums[i] = coefficients_[terms - 1];
    }
#pragma GCC unroll 8
    for (std::size_t n = terms - 1; n > 0; --n) {
      for (std::size_t i = 0; i < in_step; ++i)
        sums[i] = multiply_add(sums[i], values[i], coefficients_[n - 1]);
    }
    for (std::size_t i = 0; i < in_step; ++i) values[i] *= sums[i];
  }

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

/// `values` repeat after `period` lanes. Each lane takes the nearest copy, as shuffles within 128 bits are
/// faster.
template <std::size_t times, std::size_t period, std::size_t... lane>
Floats stretched(Floats values, std::index_sequence<lane...> /*lanes*/) {
  return __builtin_shufflevector(values, values, (lane / period * period + lane / times)...);
}

/// The floats from `values` on, each `times` in a row. It may read a whole vector.
template <std::size_t times>
Floats stretched(const float* values) {
  constexpr std::size_t count = float_lanes / times;
  if constexpr (count <= 4) {
    return stretched<times, count>(repeated<count>(values), std::make_index_sequence<float_lanes>());
  } else {
    return stretched<times, float_lanes>(load(values), std::make_index_sequence<float_lanes>());
  }
}

/// Up to `size` pairs, ready to be spread.
template <std::size_t taps, std::size_t depth>
struct Chunk {
  static constexpr std::size_t size = 64;
  static constexpr std::size_t strip_rows = float_lanes / depth;
  static_assert(size % (Weights<taps>::in_step * float_lanes) == 0);

  /// By sample of the pair, pair and row.
  alignas(vector_bytes) float row_weights[2][size * strip_rows + float_lanes] = {};
  alignas(vector_bytes) std::int32_t first_cells[size] = {};
  /// By cell from the first on, sample of the pair and pair.
  alignas(vector_bytes) float cell_weights[taps + FourierPlan::longest_step][2][size] = {};
};

/// The pairs of one fan that reach a strip, a chunk at a time. Rays cross a strip in short runs, which are
/// queued so that the weights are worked out in full vectors.
template <std::size_t taps, std::size_t depth, bool rises>
class PairQueue {
 public:
  /// The samples of a pair, by their cells. Only the upper one reaches more than `taps` cells from the
  /// first.
  static constexpr std::size_t lower = rises ? 0 : 1;
  static constexpr std::size_t upper = 1 - lower;
  using Weighted = Chunk<taps, depth>;
  /// The queue is kept this much longer than a chunk, for prefetching.
  static constexpr std::size_t lookahead = 32;

  /// `lowest` is the frequency of the strip's first row.
  PairQueue(const FourierPlan& plan, Fan fan, float lowest)
      : strip_(to_floats(lane_numbers() % static_cast<int>(Weighted::strip_rows)) + lowest),
        plan_(plan),
        ray_(fan.rays),
        end_of_rays_(fan.rays + fan.count),
        cells_reached_(taps + plan.step),
        last_bin_(static_cast<float>(plan.bins - 1)),
        // With room for rounding: a sample too many has weight 0, but one too few would change the bits.
        bottom_(maximum(0.0F, (lowest - reach) * (1 - 0x1p-20F))),
        top_((lowest + (Weighted::strip_rows - 1) + reach) * (1 + 0x1p-20F)) {}

  /// Drops the last chunk, and returns the number of pairs in the next.
  std::size_t advance(const Weights<taps>& weights) {
    for (std::size_t i = 0; i < lookahead + float_lanes; i += float_lanes) {
      store(samples_ + i, load(samples_ + Weighted::size + i));
      store(bins_ + i, load(bins_ + Weighted::size + i));
      store(rows_per_bin_ + i, load(rows_per_bin_ + Weighted::size + i));
      store(cells_per_bin_ + i, load(cells_per_bin_ + Weighted::size + i));
    }
    size_ -= minimum(size_, Weighted::size);
    fill();
    const std::size_t count = minimum(size_, Weighted::size);
    for (std::size_t i = 0; i < count; i += float_lanes) locate(i);
    weigh(weights, count);
    return count;
  }

  const Weighted& chunk() const { return chunk_; }

  /// The index in the spectra of a pair's first sample. Past the end of the queue it is some other
  /// sample's.
  std::size_t sample(std::size_t pair) const { return static_cast<std::size_t>(samples_[pair]); }

 private:
  static constexpr float reach = taps / 2.0F;
  static constexpr std::size_t capacity = Weighted::size + lookahead + float_lanes;

  void fill() {
    std::size_t size = size_;
    std::int32_t done = done_;
    const Ray* ray = ray_;
    while (size < Weighted::size + lookahead && ray != end_of_rays_) {
      const float entry = bottom_ * ray->bins_per_row;
      if (entry >= last_bin_) break;  // The rays that follow are flatter still.
      const std::int32_t first = ((static_cast<std::int32_t>(entry) + 1) >> 1) + done;
      const std::int32_t last = static_cast<std::int32_t>(minimum(top_ * ray->bins_per_row, last_bin_)) >> 1;
      const Ints bins = 2 * (lane_numbers() + first);
      store(samples_ + size,
            FourierPlan::bin_offset(bins) + static_cast<std::int32_t>(plan_.angle_offset(ray->angle)));
      store(bins_ + size, to_floats(bins));
      store(rows_per_bin_ + size, broadcast(ray->rows_per_bin));
      store(cells_per_bin_ + size, broadcast(ray->cells_per_bin));

      constexpr auto most = static_cast<std::int32_t>(float_lanes);
      if (last - first >= most) {
        size += float_lanes;
        done += most;
      } else {
        size += last + 1 - first;
        done = 0;
        ++ray;
      }
    }
    size_ = size;
    done_ = done;
    ray_ = ray;
  }

  void locate(std::size_t first) {
    // A last bin that has no partner is paired with a zero.
    const Floats bins[2] = {load(bins_ + first), minimum(load(bins_ + first) + 1, broadcast(last_bin_))};
    const Floats cells[2] = {bins[0] * load(cells_per_bin_ + first), bins[1] * load(cells_per_bin_ + first)};
    const Ints truncated = to_ints(cells[lower]);
    const Ints first_cell =
        truncated + (to_floats(truncated) > cells[lower]) - static_cast<int>(taps / 2 - 1);
    store(chunk_.first_cells + first, first_cell);
    for (std::size_t k = 0; k < 2; ++k) {
      store(offsets_[k] + first, cells[k] - to_floats(first_cell));
      store(rows_[k] + first, bins[k] * load(rows_per_bin_ + first));
    }
  }

  // Inlined, it would be left too few registers. So would it if the stores could change `weights`.
  [[gnu::noinline]] void weigh(const Weights<taps>& shared, std::size_t count) {
    const Weights<taps> weights = shared;
    constexpr std::size_t strip_rows = Weighted::strip_rows;
    for (std::size_t k = 0; k < 2; ++k) {
      const std::size_t cells = k == upper ? cells_reached_ : taps;
      Floats cell{};
      for (std::size_t n = 0; n < cells; ++n, cell += 1) {
        weights.write(chunk_.cell_weights[n][k], count,
                      [&](std::size_t i) { return load(offsets_[k] + i) - cell; });
      }
      weights.write(chunk_.row_weights[k], count * strip_rows, [&, strip = strip_](std::size_t i) {
        return strip - stretched<strip_rows>(rows_[k] + i / strip_rows);
      });
    }
  }

  Weighted chunk_;
  alignas(vector_bytes) std::int32_t samples_[capacity] = {};
  alignas(vector_bytes) float bins_[capacity] = {};
  alignas(vector_bytes) float rows_per_bin_[capacity] = {};
  alignas(vector_bytes) float cells_per_bin_[capacity] = {};
  /// By sample and pair of the chunk: its row, and its distance from the pair's first cell.
  alignas(vector_bytes) float rows_[2][Weighted::size + float_lanes] = {};
  alignas(vector_bytes) float offsets_[2][Weighted::size] = {};
  /// The frequencies of the strip's rows, `depth` times over.
  Floats strip_;
  std::size_t size_ = 0;
  const FourierPlan& plan_;
  const Ray* ray_;
  const Ray* end_of_rays_;
  /// Pairs of this ray that are queued already.
  std::int32_t done_ = 0;
  std::size_t cells_reached_;
  float last_bin_;
  float bottom_;
  float top_;
};

/// Adds pair `i` of the queue's chunk to the cells, of which `half` is that of frequency 0.
template <std::size_t taps, std::size_t depth, bool rises>
[[gnu::always_inline]] inline void add_pair(const PairQueue<taps, depth, rises>& queue, std::size_t i,
                                            const float* spectra, std::size_t step, Complex* half) {
  __builtin_prefetch(spectra + 2 * depth * queue.sample(i + queue.lookahead));
  const Chunk<taps, depth>& chunk = queue.chunk();
  const float* const samples = spectra + 2 * depth * queue.sample(i);
  const auto column = [&](std::size_t k) {
    return Complex{repeated<depth>(samples + 2 * k * depth), repeated<depth>(samples + (2 * k + 1) * depth)} *
           stretched<depth>(chunk.row_weights[k] + i * chunk.strip_rows);
  };
  const Complex lower = column(queue.lower);
  const Complex upper = column(queue.upper);
  Complex* const cells = half + chunk.first_cells[i];
#pragma GCC unroll 6
  for (std::size_t n = 0; n < taps; ++n) {
    const Floats lower_weight = broadcast(chunk.cell_weights[n][queue.lower][i]);
    const Floats upper_weight = broadcast(chunk.cell_weights[n][queue.upper][i]);
    cells[n].re += multiply_add(upper.re, upper_weight, lower.re * lower_weight);
    cells[n].im += multiply_add(upper.im, upper_weight, lower.im * lower_weight);
  }
#pragma GCC unroll 4
  for (std::size_t n = taps; n < taps + FourierPlan::longest_step; ++n) {
    const Floats weight = broadcast(chunk.cell_weights[n][queue.upper][i]);
    cells[n].re += upper.re * weight;
    cells[n].im += upper.im * weight;
    if (n + 1 == taps + step) break;
  }
}

/// The halves point to frequency 0 in the two fans' own stretches of the strip.
template <std::size_t taps, std::size_t depth>
void spread(const FourierPlan& plan, const float* spectra, std::size_t first_row, Complex* rising_half,
            Complex* falling_half) {
  const Weights<taps> weights(plan.window);
  const float lowest = static_cast<float>(first_row) + 1 - taps / 2.0F;
  const std::size_t step = plan.step;

  // A pair waits for the cells that the one before it wrote. The two fans share none, so they take turns.
  PairQueue<taps, depth, true> rising(plan, plan.fans[0], lowest);
  PairQueue<taps, depth, false> falling(plan, plan.fans[1], lowest);
  for (;;) {
    const std::size_t rising_count = rising.advance(weights);
    const std::size_t falling_count = falling.advance(weights);
    if (rising_count + falling_count == 0) return;
    for (std::size_t i = 0; i < maximum(rising_count, falling_count); ++i) {
      if (i < rising_count) add_pair(rising, i, spectra, step, rising_half);
      if (i < falling_count) add_pair(falling, i, spectra, step, falling_half);
    }
  }
}

template <std::size_t taps>
auto spread_for(std::size_t depth) {
  return depth == 1 ? spread<taps, 1> : depth == 2 ? spread<taps, 2> : spread<taps, FourierPlan::most_slices>;
}

void add_to(Complex* sums, const Complex* terms, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) sums[i] = sums[i] + terms[i];
}

/// Whether the two fans reach the same cells of a strip at the highest frequency. The samples fill an
/// ellipse.
bool fans_meet(const FourierPlan& plan, std::size_t first_row) {
  const auto taps = static_cast<double>(plan.window.taps);
  const double height =
      maximum(0.0, static_cast<double>(first_row) - taps) * 2 / static_cast<double>(plan.across.fft.length);
  const double width = 1 - taps * 2 / static_cast<double>(plan.down.fft.length);
  return height * height + width * width <= 1 + 0x1p-16;
}

}  // namespace

Complex* fill_strip(const FourierPlan& plan, const FourierBatch& batch, std::size_t first_row,
                    Complex* buffer) {
  const std::size_t middle = plan.down.fft.length / 2;
  const std::size_t reach = plan.window.taps / 2;
  const std::size_t size = 2 * middle + plan.strip_margin();
  for (std::size_t i = 0; i < size; ++i) buffer[i] = Complex{};

  // Each half reaches `reach` cells over both of its ends. Further on, pairs add only zeros. Where the
  // halves would share cells they lie apart at first, or the order of a cell's samples would depend on the
  // strip.
  Complex* const rising = buffer + reach;
  const std::size_t gap = fans_meet(plan, first_row) ? 2 * reach + 1 : 0;
  Complex* const falling = rising + 2 * middle + gap;
  const auto spread = plan.window.taps == GriddingWindow::narrow
                          ? spread_for<GriddingWindow::narrow>(batch.depth)
                          : spread_for<GriddingWindow::wide>(batch.depth);
  spread(plan, batch.spectra, first_row, rising, falling);

  add_to(rising, falling, reach + 1);
  add_to(falling - reach, rising - reach, reach);
  if (gap == 0) return rising;
  add_to(falling - middle, rising + middle, reach + 1);
  add_to(rising + middle - reach, falling - middle - reach, reach);
  __builtin_memmove(rising + middle, falling - middle, middle * sizeof(Complex));
  return rising;
}

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
