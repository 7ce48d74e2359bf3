// What the search for stripe offsets works on: a sinogram, averaged into a few bins of neighbouring angles.
#pragma once

#include <cstdint>

#include "kernels/simd/value_maths.hpp"
#include "runtime/core/arena.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow::inline kernels {

inline constexpr int stripe_bins = 32;

/// What is the same for all sinograms.
struct StripeSearch {
  int views = 0;
  int columns = 0;
  /// The columns on either side that a column is compared with.
  int reach = 1;
  /// Of a stripe, in columns.
  int widest = 1;
  /// A faulty column is interpolated in all views, not only where it is off.
  bool repairs_all_views = false;
  /// The sign of an offset that looks like more matter.
  float matter = 1;
  bool knows_axis = false;
  /// The axis's column in the preview's middle row, and its change from row to row.
  double middle_axis = 0;
  double axis_slope = 0;
  /// Where the volume's rows lie in the preview.
  double first_row_from_middle = 0;
  double row_step = 1;
  /// The views in the order of their angles.
  const int* order = nullptr;

  /// Of the places in `order`.
  constexpr int first_of(int bin) const {
    return static_cast<int>(divide_up(static_cast<std::size_t>(bin) * views, stripe_bins));
  }
};

/// The arrays with a value for each column.
enum class StripeProfile : std::uint8_t {
  /// The result: what is subtracted from all views.
  offset,
  /// The median over the bins of what a stage measures, its standard error, and the usual one nearby.
  typical,
  error,
  usual_error,
  /// The standard deviations of the jumps and of the ripple nearby.
  scatter,
  ripple_scatter,
  /// A jump that no stripe accounts for yet.
  open_jump,
  /// The share of `offset` that strong stripes have.
  band,
  /// How far a column still stands out: for long, and in its worst bins.
  strength,
  peak,
  is_faulty,
  count,
};

/// Where a column that no offset mends takes its values from.
struct Repair {
  int left;
  int right;
  /// A bit for each bin in which it does.
  std::uint32_t bins;

  constexpr float between(int x, float on_left, float on_right) const {
    return on_left + static_cast<float>(x - left) / static_cast<float>(right - left) * (on_right - on_left);
  }
};

/// The working memory for a few sinograms.
struct StripeMemory {
  /// An odd number of cache lines, so that a column's bins do not share a set of the cache.
  static constexpr std::size_t pitch(const StripeSearch& search) {
    return (divide_up(search.columns, 16) | 1U) * 16;
  }
  static constexpr std::size_t values_of_one(const StripeSearch& search) {
    return (stripe_bins + static_cast<std::size_t>(StripeProfile::count)) * pitch(search) +
           round_up(search.views + stripe_bins + 2, 16);
  }
  static Bytes bytes(const StripeSearch& search, std::size_t sinograms) {
    return bytes_for<float>(sinograms * values_of_one(search)) +
           bytes_for<Repair>(sinograms * search.columns);
  }

  StripeMemory(const StripeSearch& search, Range sinograms, Arena& memory)
      : first_row(sinograms.begin),
        values(memory.take<float>(sinograms.size() * values_of_one(search)).data()),
        repairs(memory.take<Repair>(sinograms.size() * search.columns).data()) {}

  std::size_t first_row;
  float* values;
  Repair* repairs;
};

/// One sinogram's part of that memory.
struct StripeTable : StripeSearch {
  constexpr StripeTable(const StripeSearch& search, const StripeMemory& memory, std::size_t row)
      : StripeSearch(search),
        pitch(StripeMemory::pitch(search)),
        values(memory.values + (row - memory.first_row) * StripeMemory::values_of_one(search)),
        repairs(memory.repairs + (row - memory.first_row) * columns),
        axis(static_cast<float>(
            middle_axis + axis_slope * (static_cast<double>(row) * row_step + first_row_from_middle))) {}

  SINOFLOW_HOST_AND_DEVICE float* means(int bin) const { return values + bin * pitch; }
  SINOFLOW_HOST_AND_DEVICE float* profile(StripeProfile which) const {
    return means(stripe_bins + static_cast<int>(which));
  }

  /// The number of views in each bin's means.
  SINOFLOW_HOST_AND_DEVICE float* counts() const { return profile(StripeProfile::count); }
  SINOFLOW_HOST_AND_DEVICE float mean_from(int bin, float sum) const {
    return finite_or_zero<OneLane>(sum / maximum(counts()[bin], 1.0F));
  }
  /// The lowest and the highest level of a view that counts.
  SINOFLOW_HOST_AND_DEVICE float* usual_levels() const { return counts() + stripe_bins; }
  SINOFLOW_HOST_AND_DEVICE float* levels() const { return usual_levels() + 2; }
  SINOFLOW_HOST_AND_DEVICE bool counts_view(int view) const {
    return levels()[view] >= usual_levels()[0] && levels()[view] <= usual_levels()[1];
  }

  constexpr float mirror_of(float x) const { return 2 * axis - x; }
  SINOFLOW_HOST_AND_DEVICE int mirror_column(int x) const {
    return static_cast<int>(rintf(mirror_of(static_cast<float>(x))));
  }
  /// Whether the detector has the mirror images of these columns.
  constexpr bool has_mirror(float first, float last) const {
    return knows_axis && mirror_of(last) >= 0 && mirror_of(first) <= static_cast<float>(columns - 1);
  }
  /// Whether the axis lies between two columns. An unknown one may be anywhere in the middle quarter.
  constexpr bool may_hold_axis(float first, float last) const {
    const auto width = static_cast<float>(columns);
    return knows_axis ? first <= axis && axis <= last : first < 0.625F * width && last > 0.375F * width;
  }

  constexpr bool is_repaired(int bin, int x) const { return ((repairs[x].bins >> bin) & 1U) != 0; }
  /// Interpolates a column of a line that has lost its offsets. It reads only columns that are never
  /// repaired.
  constexpr void repair(float* line, int x) const {
    const Repair& from = repairs[x];
    line[x] = from.between(x, line[from.left], line[from.right]);
  }

  std::size_t pitch;
  float* values;
  Repair* repairs;
  float axis;
};

}  // namespace sinoflow::inline kernels
