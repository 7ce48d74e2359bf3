// Backprojection with linear interpolation. A small tile of voxels sees fewer detector bins than a vector has
// lanes, so those bins are loaded once and looked up with permutes, which are many times faster than gathers.
// Narrower vectors have weak permutes, so with slices enough they put one in each lane, to the same bits.
#include "kernels/projectors/direct_kernels.hpp"

#include "kernels/projectors/lane_interpolation.hpp"
#include "kernels/projectors/line_pairs.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

void filter(const LineFilterPlan& plan, const View<const float>& sinograms, const View<float>& filtered,
            std::size_t row, std::size_t first_angle, float* fft_buffer) {
  Complex* const data = as_complex(fft_buffer);
  const float* inputs[2][float_lanes] = {};
  float* outputs[2][float_lanes] = {};
  Floats weights[2] = {};
  for (std::size_t i = 0; i < 2 * float_lanes && first_angle + i < sinograms.angles.end; ++i) {
    if (plan.weights[first_angle + i] != 0) inputs[i % 2][i / 2] = sinograms.line(first_angle + i, row);
    outputs[i % 2][i / 2] = filtered.line(first_angle + i, row);
    weights[i % 2][i / 2] = plan.weights[first_angle + i];
  }
  load_lines(inputs[0], sinograms.columns, plan.padding, data, &Complex::re);
  load_lines(inputs[1], sinograms.columns, plan.padding, data, &Complex::im);
  fft_filter(plan.fft, data,
             [response = plan.response](Complex bin, std::size_t place) { return bin * response[place]; });
  store_line_pairs(outputs, filtered.columns, [=](std::size_t x) {
    return Complex{data[x].re * weights[0], data[x].im * weights[1]};
  });
  end_streaming();
}

constexpr std::size_t most_slices = float_lanes == 8 ? 8 : 4;
constexpr std::size_t patch_side = DirectPlan::patch_side;
constexpr std::size_t window_bins = DirectPlan::window_bins;
constexpr std::size_t angles_at_once = DirectPlan::angles_at_once;

// A vector holds two rows of a tile. The sums of a tile in four slices take half of the registers.
constexpr std::size_t tile_columns = float_lanes / 2;
constexpr std::size_t tile_vectors = float_lanes == 16 ? 4 : 2;
constexpr std::size_t tile_rows = 2 * tile_vectors;
constexpr std::size_t tiles_across = patch_side / tile_columns;

#if defined(__AVX2__) && !defined(__AVX512F__)
// AVX2's permutes are fast only within four lanes, so a vector's voxels must lie within four pieces. Two by
// four voxels do where their long side is nearer to the rays than their short one. So a vector holds two
// columns of its tile instead where the rays are *upright*.
constexpr bool has_narrow_permutes = true;
#else
constexpr bool has_narrow_permutes = false;
#endif

/// Each vector of a tile has its own first bin, or all share one.
constexpr std::size_t tile_parts = has_narrow_permutes ? tile_vectors : 1;
constexpr std::size_t part_vectors = tile_vectors / tile_parts;

bool is_upright(Direction direction) {
  return has_narrow_permutes && __builtin_fabs(direction.cosine) > __builtin_fabs(direction.sine);
}

/// The straight pieces between the bins that one part of a tile sees.
class Pieces {
 public:
#if defined(__AVX512F__)
  explicit Pieces(const float* bins)
      : slopes_(load(bins + 1) - load(bins)),
        intercepts_(multiply_add(-to_floats(lane_numbers()), slopes_, load(bins))) {}

  /// `sum` plus the values at `position`, whose whole part is `piece`.
  Floats added_to(Floats sum, Ints piece, Floats position) const {
    return sum + multiply_add(position, look_up(slopes_, piece), look_up(intercepts_, piece));
  }

 private:
  static Floats look_up(Floats table, Ints index) {
    return _mm512_permutexvar_ps(reinterpret_cast<__m512i>(index), table);
  }

  Floats slopes_;
  Floats intercepts_;
#elif defined(__AVX2__)
  explicit Pieces(const float* bins) : bins_(bins) {}

  Floats added_to(Floats sum, Ints piece, Floats position) const {
    return add_between(sum, look_up(bins_, piece), look_up(bins_ + 1, piece), position - to_floats(piece));
  }

 private:
  static Floats look_up(const float* four, Ints index) {
    return _mm256_permutevar_ps(_mm256_broadcast_ps(reinterpret_cast<const __m128*>(four)),
                                reinterpret_cast<__m256i>(index));
  }

  const float* bins_;
#else
  explicit Pieces(const float* bins) : bins_(bins) {}

  Floats added_to(Floats sum, Ints piece, Floats position) const {
    const Floats front = __builtin_shufflevector(ends(piece[0]), ends(piece[1]), 0, 1, 2, 3);
    const Floats back = __builtin_shufflevector(ends(piece[2]), ends(piece[3]), 0, 1, 2, 3);
    const Floats left = __builtin_shufflevector(front, back, 0, 2, 4, 6);
    const Floats right = __builtin_shufflevector(front, back, 1, 3, 5, 7);
    return add_between(sum, left, right, position - to_floats(piece));
  }

 private:
  Vector<float, 2> ends(std::int32_t piece) const { return load<float, 2>(bins_ + piece); }

  const float* bins_;
#endif
};

/// Turns the two vectors of a tile from pairs of columns into pairs of rows. Lanes 0 to 7 of the first are
/// its rows 0, 0, 2, 2, 1, 1, 3 and 3.
void columns_to_rows([[maybe_unused]] Floats* tile) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  const Floats upper = __builtin_shufflevector(tile[0], tile[1], 0, 1, 8, 9, 4, 5, 12, 13);
  tile[1] = __builtin_shufflevector(tile[0], tile[1], 2, 3, 10, 11, 6, 7, 14, 15);
  tile[0] = upper;
#endif
}

/// The row and the column of a lane's voxel in its vector. `Lane` is one number or a vector of them.
template <class Lane>
Lane row_of(Lane lane, bool upright) {
  return upright ? (lane & 2) + lane / 4 : lane / static_cast<int>(tile_columns);
}

template <class Lane>
Lane column_of(Lane lane, bool upright) {
  return upright ? lane % 2 : lane % static_cast<int>(tile_columns);
}

/// How a patch lies in the windows of a few angles, of which all or none are upright.
struct AngleGroup {
  std::size_t count = 0;
  bool is_upright = false;
  /// Of the lowest voxel in each part of the first tile, in bins from the start of the window.
  float origin[tile_parts][angles_at_once] = {};
  float cosine[angles_at_once] = {};
  float sine[angles_at_once] = {};
  /// Of a part's voxels from its lowest one.
  Floats offsets[angles_at_once][part_vectors];
};

/// The lowest projection of any voxel in a box, from that of its top left one.
double lowest_offset(Direction direction, std::size_t rows, std::size_t columns) {
  return minimum(0.0, static_cast<double>(columns - 1) * direction.cosine) +
         minimum(0.0, static_cast<double>(rows - 1) * -direction.sine);
}

/// Copies `window_bins` from bin `first` on, with zeros beyond the line's ends.
void copy_window(const float* line, std::ptrdiff_t length, std::ptrdiff_t first, float* window) {
  constexpr auto count = static_cast<std::ptrdiff_t>(window_bins);
  if (first >= 0 && first + count <= length) {
    for (std::size_t i = 0; i < window_bins; i += float_lanes) store(window + i, load(line + first + i));
    return;
  }
  for (std::size_t i = 0; i < window_bins; i += float_lanes) store(window + i, Floats{});
  const std::ptrdiff_t begin = maximum(first, std::ptrdiff_t{0});
  const std::ptrdiff_t end = minimum(first + count, length);
  __builtin_memcpy(window + (begin - first), line + begin, (end - begin) * sizeof(float));
}

template <std::size_t slices>
class Patch {
 public:
  Patch(const DirectPlan& plan, std::size_t top, std::size_t left, float* scratch)
      : plan_(plan),
        top_(top),
        left_(left),
        sums_(reinterpret_cast<Floats*>(scratch)),
        windows_(scratch + slices * patch_side * patch_side) {
    __builtin_memset(scratch, 0, DirectPlan::patch_scratch_floats(slices) * sizeof(float));
    for (std::size_t i = 0; i < patch_side; ++i) {
      const Range kept = plan.geometry.kept_columns(top + i).overlap({left, left + patch_side});
      if (kept.empty()) continue;
      kept_[i] = {kept.begin - left, kept.end - left};
      // The mask is convex, so the longest row holds the others.
      Range& band = kept_of_band_[i / tile_rows];
      if (kept.size() > band.size()) band = kept_[i];
      is_masked_ = false;
    }
  }

  void backproject(const View<const float>& filtered) {
    if (is_masked_) return;
    add_angles(filtered, false);
    if (has_narrow_permutes) add_angles(filtered, true);
  }

  void write(const View<float>& output) const {
    const std::size_t rows = minimum(patch_side, plan_.geometry.rows - top_);
    const std::size_t columns = minimum(patch_side, plan_.geometry.columns - left_);
    for (std::size_t slice = 0; slice < output.rows.size(); ++slice) {
      for (std::size_t i = 0; i < rows; ++i) {
        float* const line = output.line(top_ + i, output.rows.begin + slice) + left_;
        for (std::size_t j = 0; j < columns; ++j) {
          const float sum = kept_[i].contains(j) ? sum_of(slice, i, j) : 0;
          line[j] = plan_.adds ? line[j] + sum : sum;
        }
      }
    }
  }

 private:
  static constexpr bool has_slices_in_lanes = slices == float_lanes;

  /// Where the parts of one tile lie in each window of the group.
  struct TilePlace {
    std::int32_t first_bins[tile_parts][angles_at_once];
    float fractions[tile_parts][angles_at_once];
  };

  void add_angles(const View<const float>& filtered, bool upright) {
    group_.is_upright = upright;
    for (std::size_t angle = 0; angle < filtered.angles.end; ++angle) {
      if (is_upright(plan_.directions[angle]) != upright) continue;
      if (angle + angles_at_once < filtered.angles.end) plan_prefetch(filtered, angle + angles_at_once);
      take_angle(filtered, angle);
      if (group_.count == angles_at_once) add_group();
    }
    if (group_.count > 0) add_group();
  }

  Floats* sums_of(std::size_t i, std::size_t j) const {
    return sums_ + (i / tile_rows * tiles_across + j / tile_columns) * slices * tile_vectors;
  }

  float sum_of(std::size_t slice, std::size_t i, std::size_t j) const {
    const std::size_t voxel = i % tile_rows * tile_columns + j % tile_columns;
    if (has_slices_in_lanes) return sums_of(i, j)[voxel][slice];
    return sums_of(i, j)[slice * tile_vectors + voxel / float_lanes][voxel % float_lanes];
  }

  /// Where the top left voxel falls on the padded line.
  double corner_at(Direction direction) const {
    return plan_.centre + (static_cast<double>(left_) - plan_.geometry.axis_column) * direction.cosine -
           (static_cast<double>(top_) - plan_.geometry.axis_row) * direction.sine;
  }

  /// A bin lower than needed, so that rounding cannot take a tile out of the window.
  double window_start(Direction direction) const {
    return __builtin_floor(corner_at(direction) + lowest_offset(direction, patch_side, patch_side)) - 1;
  }

  /// Lists the window of an angle of the next group, for `add_group` to prefetch as it goes.
  void plan_prefetch(const View<const float>& filtered, std::size_t angle) {
    const double first = window_start(plan_.directions[angle]);
    if (first < 0 || first + window_bins > static_cast<double>(filtered.columns)) return;
    for (std::size_t row = filtered.rows.begin; row < filtered.rows.end; ++row) {
      if (coming_count_ == angles_at_once * slices) return;
      coming_[coming_count_++] = filtered.line(angle, row) + static_cast<std::size_t>(first);
    }
  }

  void take_angle(const View<const float>& filtered, std::size_t angle) {
    const Direction direction = plan_.directions[angle];
    const double first = window_start(direction);
    if (first + window_bins <= 0 || first >= static_cast<double>(filtered.columns)) return;

    const std::size_t slot = group_.count++;
    float* const windows = windows_ + slot * slices * window_bins;
    for (std::size_t slice = 0; slice < filtered.rows.size(); ++slice) {
      copy_window(filtered.line(angle, filtered.rows.begin + slice),
                  static_cast<std::ptrdiff_t>(filtered.columns), static_cast<std::ptrdiff_t>(first),
                  (has_slices_in_lanes ? staged_ : windows) + slice * window_bins);
    }
    if constexpr (has_slices_in_lanes) lay_across_lanes(windows);
    const bool upright = group_.is_upright;
    const double lowest = upright ? lowest_offset(direction, tile_rows, 2)
                                  : lowest_offset(direction, 2 * part_vectors, tile_columns);
    const double between_parts = 2 * (upright ? direction.cosine : -direction.sine);
    for (std::size_t part = 0; part < tile_parts; ++part) {
      group_.origin[part][slot] = static_cast<float>(corner_at(direction) + lowest - first +
                                                     static_cast<double>(part) * between_parts);
    }
    group_.cosine[slot] = static_cast<float>(direction.cosine);
    group_.sine[slot] = static_cast<float>(direction.sine);
    const Floats x = to_floats(column_of(lane_numbers(), upright));
    const Floats y = to_floats(row_of(lane_numbers(), upright));
    for (std::size_t v = 0; v < part_vectors; ++v) {
      group_.offsets[slot][v] = x * group_.cosine[slot] -
                                (y + static_cast<float>(2 * v)) * group_.sine[slot] -
                                static_cast<float>(lowest);
    }
  }

  void lay_across_lanes(float* windows) const {
    for (std::size_t bin = 0; bin < window_bins; bin += float_lanes) {
      Floats square[float_lanes];
      for (std::size_t n = 0; n < float_lanes; ++n) square[n] = load(staged_ + n * window_bins + bin);
      transpose(square);
      for (std::size_t n = 0; n < float_lanes; ++n) store(windows + (bin + n) * float_lanes, square[n]);
    }
  }

  void add_group() {
    for (std::size_t i = 0; i < patch_side; i += tile_rows) {
      const Range kept = kept_of_band_[i / tile_rows];
      for (std::size_t j = round_down(kept.begin, tile_columns); j < kept.end; j += tile_columns) {
        prefetch_share();
        if constexpr (has_slices_in_lanes) {
          add_by_loads(place_tile(i, j), sums_of(i, j));
        } else {
          add_by_permutes(place_tile(i, j), sums_of(i, j));
        }
      }
    }
    group_.count = 0;
    coming_count_ = 0;
    fetched_lines_ = 0;
  }

  /// One tile's share of the coming windows. More at once would stall the processor.
  void prefetch_share() {
    constexpr std::size_t line_floats = cache_line / sizeof(float);
    constexpr std::size_t window_lines = window_bins / line_floats + 1;
    constexpr std::size_t share =
        divide_up(angles_at_once * slices * window_lines, tiles_across * patch_side / tile_rows);
    static_assert(window_lines % share == 0);
    if (fetched_lines_ == coming_count_ * window_lines) return;
    const float* const first =
        coming_[fetched_lines_ / window_lines] + fetched_lines_ % window_lines * line_floats;
    for (std::size_t i = 0; i < share; ++i) __builtin_prefetch(first + i * line_floats, 0, 2);
    fetched_lines_ += share;
  }

  TilePlace place_tile(std::size_t i, std::size_t j) const {
    TilePlace place;
    for (std::size_t slot = 0; slot < angles_at_once; slot += float_lanes) {
      const Floats shift = load(group_.cosine + slot) * static_cast<float>(j) -
                           load(group_.sine + slot) * static_cast<float>(i);
      for (std::size_t part = 0; part < tile_parts; ++part) {
        const Floats lowest = load(group_.origin[part] + slot) + shift;
        store(place.first_bins[part] + slot, to_ints(lowest));
        store(place.fractions[part] + slot, lowest - to_floats(to_ints(lowest)));
      }
    }
    return place;
  }

  void add_by_loads(const TilePlace& place, Floats* totals) const {
    Terms<angles_at_once> terms[tile_vectors];
    for (std::size_t slot = 0; slot < group_.count; ++slot) {
      for (std::size_t v = 0; v < tile_vectors; ++v) {
        const std::size_t part = v / part_vectors;
        terms[v].place(slot, static_cast<std::int32_t>(slot * window_bins) + place.first_bins[part][slot],
                       group_.offsets[slot][v % part_vectors] + place.fractions[part][slot]);
      }
    }
    const bool upright = group_.is_upright;
    for (std::size_t v = 0; v < tile_vectors; ++v) {
      Floats sums[float_lanes] = {};
      terms[v].add(group_.count, reinterpret_cast<const Floats*>(windows_), sums);
      Floats* const corner = totals + v * (upright ? 2 : float_lanes);
#pragma GCC unroll 8
      for (int n = 0; n < static_cast<int>(float_lanes); ++n) {
        corner[row_of(n, upright) * tile_columns + column_of(n, upright)] += sums[n];
      }
    }
  }

  void add_by_permutes(const TilePlace& place, Floats* totals) const {
    Floats sums[slices * tile_vectors] = {};
    const float* window = windows_;
    for (std::size_t slot = 0; slot < group_.count; ++slot, window += slices * window_bins) {
#pragma GCC unroll 2
      for (std::size_t part = 0; part < tile_parts; ++part) {
        Floats positions[part_vectors];
#pragma GCC unroll 4
        for (std::size_t v = 0; v < part_vectors; ++v)
          positions[v] = group_.offsets[slot][v] + place.fractions[part][slot];
#pragma GCC unroll 4
        for (std::size_t slice = 0; slice < slices; ++slice) {
          const Pieces pieces(window + slice * window_bins + place.first_bins[part][slot]);
#pragma GCC unroll 4
          for (std::size_t v = 0; v < part_vectors; ++v) {
            Floats& sum = sums[slice * tile_vectors + part * part_vectors + v];
            sum = pieces.added_to(sum, to_ints(positions[v]), positions[v]);
          }
        }
      }
    }
    if (has_narrow_permutes && group_.is_upright) {
#pragma GCC unroll 4
      for (std::size_t slice = 0; slice < slices; ++slice) columns_to_rows(sums + slice * tile_vectors);
    }
#pragma GCC unroll 16
    for (std::size_t v = 0; v < slices * tile_vectors; ++v) totals[v] += sums[v];
  }

  const DirectPlan& plan_;
  std::size_t top_;
  std::size_t left_;
  /// By tile, slice and vector; or by tile, voxel and slice.
  Floats* sums_;
  /// By angle, slice and bin; or by angle, bin and slice.
  float* windows_;
  /// One angle's windows on their way into the lanes.
  float staged_[has_slices_in_lanes ? slices * window_bins : 1] = {};
  Range kept_[patch_side];
  Range kept_of_band_[patch_side / tile_rows];
  bool is_masked_ = true;
  AngleGroup group_;
  const float* coming_[angles_at_once * slices] = {};
  std::size_t coming_count_ = 0;
  std::size_t fetched_lines_ = 0;
};

template <std::size_t slices>
void make_patch(const DirectPlan& plan, const View<const float>& filtered, const View<float>& output,
                std::size_t top, std::size_t left, float* scratch) {
  Patch<slices> patch(plan, top, left, scratch);
  patch.backproject(filtered);
  patch.write(output);
}

void backproject(const DirectPlan& plan, const View<const float>& filtered, const View<float>& slices,
                 std::size_t top, std::size_t left, float* scratch) {
  switch (slices.rows.size()) {
    case 1: return make_patch<1>(plan, filtered, slices, top, left, scratch);
    case 2: return make_patch<2>(plan, filtered, slices, top, left, scratch);
    case 3:
    case 4: return make_patch<4>(plan, filtered, slices, top, left, scratch);
    default: return make_patch<most_slices>(plan, filtered, slices, top, left, scratch);
  }
}

}  // namespace

template <>
constinit const DirectKernels Target::table<DirectKernels>{most_slices, filter, backproject};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
