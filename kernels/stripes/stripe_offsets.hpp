// Finds the offsets that stripes add to a sinogram, for the host and the device alike. Each stage is a
// functor, most of them for one column. Of other columns it reads only what earlier stages wrote.
#pragma once

#include "kernels/stripes/stripe_measures.hpp"

namespace sinoflow::inline kernels {
namespace stripe_stages {

/// Blank views lie far from the usual level, and stay out of the bins. It is called once for a sinogram.
struct UsualLevels {
  SINOFLOW_HOST_AND_DEVICE void operator()(const StripeTable& table, int /*index*/) const {
    constexpr int samples = 64;
    // Steps of the golden ratio do not fall in with blanks that come at regular intervals.
    const auto level = [&](int index) {
      const std::uint32_t phase = static_cast<std::uint32_t>(index) * 0x9E3779B9U;
      return table.levels()[(std::uint64_t{phase} * static_cast<std::uint32_t>(table.views)) >> 32U];
    };
    const auto is_finite = [&](int index) { return fabsf(level(index)) < float_infinity; };
    const float middle = FewValues<samples>(is_finite, level).quantile(0.5F);
    const FewValues<samples> distances(is_finite, [&](int index) { return fabsf(level(index) - middle); });
    const float margin = 8 * distances.quantile(0.5F) + 0.05F * fabsf(middle);
    table.usual_levels()[0] = middle - margin;
    table.usual_levels()[1] = middle + margin;
  }
};

struct Counts {
  SINOFLOW_HOST_AND_DEVICE void operator()(const StripeTable& table, int bin) const {
    int count = 0;
    for (int place = table.first_of(bin); place < table.first_of(bin + 1); ++place) {
      count += table.counts_view(table.order[place]) ? 1 : 0;
    }
    table.counts()[bin] = static_cast<float>(count);
  }
};

/// How far from its place the mirror image of a nearly centred wall may lie, in columns.
inline constexpr int off_centre = 8;

/// The columns that share one estimate of what is usual around them.
inline constexpr int neighbourhood = 16;

/// The standard deviation of `typical` around some columns, whatever its few large values, and the usual
/// `error`.
struct Scatter {
  /// Between the columns that are looked at.
  int stride;
  StripeProfile result;

  SINOFLOW_HOST_AND_DEVICE void operator()(const StripeTable& table, int group) const {
    constexpr int samples = 64;
    constexpr float deviation_per_median = 1.48F;
    const int own = group * neighbourhood;
    const int span = samples * stride;
    const int first = maximum(0, minimum(own + (neighbourhood - span) / 2, table.columns - span));
    const auto median_size = [&](StripeProfile which) {
      const auto is_inside = [&](int index) { return first + index * stride < table.columns; };
      const auto size = [&](int index) { return fabsf(table.profile(which)[first + index * stride]); };
      return FewValues<samples>(is_inside, size).quantile(0.5F);
    };
    const float deviation = deviation_per_median * median_size(typical);
    const float usual = median_size(error);
    for (int x = own; x < minimum(own + neighbourhood, table.columns); ++x) {
      table.profile(result)[x] = deviation;
      table.profile(usual_error)[x] = usual;
    }
  }
};

/// The largest `value(x)` from `first` to `last`, as far as the detector goes, and at least 0.
template <class Value>
SINOFLOW_HOST_AND_DEVICE float highest(const StripeTable& table, int first, int last, Value value) {
  float most = 0;
  for (int x = maximum(first, 0); x <= minimum(last, table.columns - 1); ++x) most = maximum(value(x), most);
  return most;
}

/// How large a jump chance would give.
SINOFLOW_HOST_AND_DEVICE float doubt(const StripeTable& table, int x) {
  return maximum(table.profile(error)[x], table.profile(scatter)[x]);
}

/// Without those that chance explains, which would add up across a wide stripe.
SINOFLOW_HOST_AND_DEVICE float jump(const StripeTable& table, int x) {
  const float value = table.profile(typical)[x];
  return fabsf(value) > 2 * doubt(table, x) ? value : 0;
}

struct OpenJumps {
  SINOFLOW_HOST_AND_DEVICE void operator()(const StripeTable& table, int x) const {
    table.profile(open_jump)[x] = jump(table, x);
    table.profile(band)[x] = 0;
    table.profile(offset)[x] = 0;
  }
};

/// A strong stripe of any width starts with a jump, and ends where later jumps have undone it. A wall around
/// the axis does not end so, since the beam also crosses it further in. It is called once for a sinogram.
struct Bands {
  SINOFLOW_HOST_AND_DEVICE void operator()(const StripeTable& table, int /*index*/) const {
    // The narrow ones first, since they may lie within a wide one, or between two jumps that are only chance.
    search(table, table.reach + 1, 3, 2);
    search(table, table.widest, 4, 5);
  }

  SINOFLOW_HOST_AND_DEVICE static void search(const StripeTable& table, int widest, float to_start,
                                              float to_keep) {
    float* const open = table.profile(open_jump);
    for (int x = 1; x < table.columns; ++x) {
      if (fabsf(open[x]) <= to_start * doubt(table, x)) continue;
      // A soft edge may start with a smaller jump.
      const int first = open[x - 1] * open[x] > 0 ? x - 1 : x;
      const int end = end_of(table, first, widest);
      if (end == first) continue;
      const auto clarity = [&](int column) { return fabsf(open[column]) / doubt(table, column); };
      if (minimum(highest(table, first, first + 1, clarity), highest(table, end - 1, end, clarity)) < to_keep)
        continue;
      if (!is_sample(table, first, end)) store(table, first, end);
      for (int done = first; done <= end; ++done) open[done] = 0;
    }
  }

  /// The first column after the stripe, or `first` where there is none.
  SINOFLOW_HOST_AND_DEVICE static int end_of(const StripeTable& table, int first, int widest) {
    const float* const open = table.profile(open_jump);
    const int last = minimum(first + widest, table.columns - 1);
    float level = 0;
    float height = 0;
    for (int x = first; x <= last; ++x) {
      const float step = open[x];
      level += step;
      height = maximum(height, fabsf(level));
      // With a mirror image to spare the walls, the end need not be so exact.
      const float leeway = table.has_mirror(static_cast<float>(first), static_cast<float>(x)) ? 0.25F : 0.1F;
      const float slack = minimum(leeway * height + 2 * doubt(table, x), 0.4F * height);
      if (step == 0 || fabsf(level) > slack) continue;
      const bool goes_on = x < last && fabsf(level + open[x + 1]) < fabsf(level);
      if (!goes_on) return x;
    }
    return first;
  }

  /// Of the jumps' sum over the straight line between two columns. It hardly depends on where the pixels lie.
  SINOFLOW_HOST_AND_DEVICE static float area(const StripeTable& table, int left, int right) {
    const float middle = static_cast<float>(left + right + 1) / 2;
    float sum = 0;
    for (int x = maximum(left + 1, 0); x <= minimum(right, table.columns - 1); ++x) {
      sum += jump(table, x) * (middle - static_cast<float>(x));
    }
    return sum;
  }

  /// What is centred on the axis is the same in every view too, but also has a mirror image.
  SINOFLOW_HOST_AND_DEVICE static bool is_sample(const StripeTable& table, int first, int end) {
    const auto left = static_cast<float>(first - 1);
    const auto right = static_cast<float>(end);
    const float own = area(table, first - 1, end);
    const auto size = [&](int x) { return fabsf(jump(table, x)); };
    const float height = highest(table, first, end, size);
    // With a jump just beyond, this may be only a part of a fringe or of a wall.
    const float beyond =
        maximum(highest(table, first - 1, first - 1, size), highest(table, end + 1, end + 1, size));
    const bool is_part = beyond > 0.15F * height && beyond > 3 * doubt(table, first);
    if (!table.knows_axis && own * table.matter > 0 && table.may_hold_axis(left, right)) return true;
    if (!table.has_mirror(left + 1, right - 1)) return is_part;
    if (!table.may_hold_axis(left - 1, right + 1) && is_box(table, first, end)) return false;

    const auto from = static_cast<int>(floorf(table.mirror_of(right) - 0.3F));
    const auto to = static_cast<int>(ceilf(table.mirror_of(left) + 0.3F));
    const float mirrored = area(table, from, to);
    if (own * mirrored > 0 && fabsf(mirrored) > 0.5F * fabsf(own) && fabsf(own) > 0.4F * fabsf(mirrored))
      return true;

    // What is a little off the axis wavers, and so does its mirror image, which is only roughly alike.
    const auto error_at = [&](int x) { return table.profile(error)[x]; };
    const float wavering = highest(table, first, end, error_at);
    const int margin = wavering > 0.1F * height || (is_part && wavering > 0.03F * height) ? off_centre : 1;
    if (highest(table, from - margin, to + 1 + margin, size) < 0.3F * height) return false;
    const bool wavers = wavering > 0.03F * height && wavering > 3 * table.profile(usual_error)[first];
    return is_part || (wavers && highest(table, from - margin, to + 1 + margin, error_at) > 0.3F * wavering);
  }

  /// Whether it has two equal jumps and no others, which no round wall has.
  SINOFLOW_HOST_AND_DEVICE static bool is_box(const StripeTable& table, int first, int end) {
    float flaws = fabsf(jump(table, first) + jump(table, end)) + table.profile(scatter)[first];
    for (int x = maximum(first - 1, 0); x <= minimum(end + 1, table.columns - 1); ++x) {
      if (x != first && x != end) flaws += fabsf(jump(table, x));
    }
    return flaws <= 0.25F * fabsf(jump(table, first));
  }

  SINOFLOW_HOST_AND_DEVICE static void store(const StripeTable& table, int first, int end) {
    const float* const open = table.profile(open_jump);
    float left_over = 0;
    for (int x = first; x <= end; ++x) left_over += open[x];
    float level = 0;
    for (int x = first; x < end; ++x) {
      level += open[x];
      table.profile(band)[x] +=
          level - left_over * static_cast<float>(x - first + 1) / static_cast<float>(end - first + 1);
    }
  }
};

/// A stripe at a side of the detector, or the shadow of a slit, has a single step. The rim of a round sample
/// goes on rising. It is called once for a sinogram, after `Bands`.
struct Sides {
  SINOFLOW_HOST_AND_DEVICE void operator()(const StripeTable& table, int /*index*/) const {
    const float* const open = table.profile(open_jump);
    const int columns = table.columns;
    for (int inwards = -1; inwards <= 1; inwards += 2) {
      // Counted from the side: the jump between columns `place - 1` and `place`, and a column.
      const auto index = [&](int place) { return inwards > 0 ? place : columns - place; };
      const auto size = [&](int place) {
        return place > 0 && place < columns ? fabsf(jump(table, index(place))) : 0;
      };
      for (int place = 1; place <= table.widest && place + 4 < columns; ++place) {
        const float first = open[index(place)];
        const float second = open[index(place + 1)] * first > 0 ? open[index(place + 1)] : 0;
        const float height = fabsf(first + second);
        const float around = maximum(size(place - 1), maximum(size(place + 2), size(place + 3)));
        if (first == 0 || height <= 8 * doubt(table, index(place)) || around > 0.1F * height) continue;
        if (second == 0 && size(place + 1) > 0.1F * height) continue;
        // The inner flank of a wall has the outer one beyond it.
        const auto against = [&](int outer) { return -jump(table, index(outer)) * first / fabsf(first); };
        if (highest(table, 1, place - 1, against) > 0.3F * height) continue;
        if (static_cast<float>(inwards) * first * table.matter > 0 &&
            may_be_rim(table, place, index(place), height))
          continue;
        for (int outer = 0; outer <= place; ++outer) {
          table.profile(band)[inwards > 0 ? outer : columns - 1 - outer] -=
              static_cast<float>(inwards) * (outer < place ? first + second : second);
        }
        ++place;
      }
    }
  }

  /// Of a step into more matter, `place` columns from a side.
  SINOFLOW_HOST_AND_DEVICE static bool may_be_rim(const StripeTable& table, int place, int x, float height) {
    if (place > table.reach + 1) return true;
    const auto size = [&](int column) { return fabsf(table.profile(typical)[column]); };
    const int mirror = table.mirror_column(x);
    return table.knows_axis && highest(table, mirror - 2, mirror + 3, size) > 0.3F * height;
  }
};

/// Takes `amount` off a column's bins, and adds it to the result.
SINOFLOW_HOST_AND_DEVICE void subtract(const StripeTable& table, int x, float amount) {
  const float finite = finite_or_zero<OneLane>(amount);
  for (int bin = 0; bin < stripe_bins; ++bin) table.means(bin)[x] -= finite;
  table.profile(offset)[x] += finite;
}

struct SubtractBands {
  SINOFLOW_HOST_AND_DEVICE void operator()(const StripeTable& table, int x) const {
    if (table.profile(band)[x] != 0) subtract(table, x, table.profile(band)[x]);
  }
};

/// Every column's gain is a little off. This takes the share of the ripple that chance does not explain, and
/// no more than is usual among the neighbours, so a sharp feature of the sample loses next to nothing.
struct SubtractRipple {
  SINOFLOW_HOST_AND_DEVICE void operator()(const StripeTable& table, int x) const {
    const auto squared = [&](StripeProfile which) {
      return table.profile(which)[x] * table.profile(which)[x];
    };
    const float variance = squared(ripple_scatter) - squared(usual_error);
    if (!(variance > 0)) return;
    const float limit = 3 * sqrtf(variance);
    // Where the mirror image is far beyond that too, the ripple is the sample's.
    const auto is_sharp = [&](int centre) {
      return highest(table, centre - 1, centre + 1,
                     [&](int column) { return fabsf(table.profile(typical)[column]); }) > 1.3F * limit;
    };
    const auto place = static_cast<float>(x);
    if (table.has_mirror(place, place) && is_sharp(x) && is_sharp(table.mirror_column(x))) return;
    const float share = variance / (variance + squared(error));
    subtract(table, x, maximum(-limit, minimum(share * table.profile(typical)[x], limit)));
  }
};

/// A profile just outside the widest narrow stripe, on the side where it is higher.
SINOFLOW_HOST_AND_DEVICE float beside(const StripeTable& table, StripeProfile which, int x) {
  const auto on = [&](int side) {
    return median_of_few(3, [&](int step) {
      return table.profile(which)[maximum(0, minimum(x + side * (table.reach + step), table.columns - 1))];
    });
  };
  return maximum(on(-1), on(1));
}

/// A stripe that comes and goes leaves its neighbours quiet. A part of the sample that lingers in a column
/// has passed through them, or shows in the mirror image too.
struct FaultyColumns {
  SINOFLOW_HOST_AND_DEVICE void operator()(const StripeTable& table, int x) const {
    table.profile(is_faulty)[x] = is_varying(table, x) || is_left_over(table, x) ? 1 : 0;
  }

  /// On a sharp edge of the sample, a stripe's jumps may not add up. It still stands out where its mirror
  /// image does not.
  SINOFLOW_HOST_AND_DEVICE static bool is_left_over(const StripeTable& table, int x) {
    const auto size = [&](int column) { return fabsf(table.profile(typical)[column]); };
    const auto place = static_cast<float>(x);
    const float own_error = table.profile(error)[x];
    const bool wavers = own_error > 3 * table.profile(usual_error)[x];
    if (size(x) <= 5 * own_error || size(x) <= 3 * table.profile(scatter)[x]) return false;
    if (size(x) <= beside(table, peak, x) || !table.has_mirror(place - 2, place + 2)) return false;
    const int mirror = table.mirror_column(x);
    return highest(table, mirror - 2, mirror + 2, size) < 0.3F * size(x) &&
           (!wavers || is_mirror_quiet(table, x, off_centre));
  }

  SINOFLOW_HOST_AND_DEVICE static bool is_varying(const StripeTable& table, int x) {
    const int gap = table.reach;
    if (x < gap || x + gap >= table.columns) return false;
    const float own = table.profile(strength)[x];
    const float noise = table.profile(scatter)[x];
    if (own <= 3 * beside(table, strength, x)) return false;
    // A column that is known to be faulty needs less proof.
    if (fabsf(table.profile(band)[x]) > 3 * noise) return 2 * own > beside(table, peak, x) && own > 2 * noise;

    const auto place = static_cast<float>(x);
    if (own <= beside(table, peak, x) || table.may_hold_axis(place - off_centre, place + off_centre))
      return false;
    if (table.has_mirror(place, place)) {
      if (is_mirror_quiet(table, x, off_centre)) return !has_two_levels(table, x, 0.5F);
      if (!is_mirror_quiet(table, x, gap)) return false;
    }
    return 2 * own > highest_peak(table, x, gap) && !has_two_levels(table, x, 0.15F);
  }

  SINOFLOW_HOST_AND_DEVICE static float highest_peak(const StripeTable& table, int x, int distance) {
    return highest(table, x - distance, x + distance,
                   [&](int column) { return table.profile(peak)[column]; });
  }

  SINOFLOW_HOST_AND_DEVICE static bool is_mirror_quiet(const StripeTable& table, int x, int distance) {
    return highest_peak(table, table.mirror_column(x), distance) < 0.5F * table.profile(strength)[x];
  }

  /// Whether the two sides differ by more than `share` of the column's excess, as those of a wall do.
  SINOFLOW_HOST_AND_DEVICE static bool has_two_levels(const StripeTable& table, int x, float share) {
    const float own = table.profile(strength)[x];
    const auto is_off = [&](int bin) {
      return table.counts()[bin] > 0 && fabsf(excess<OneColumn>(table, bin, x)) >= own;
    };
    const FewValues<stripe_bins> differences(is_off, [&](int bin) {
      return table.means(bin)[x + table.reach] - table.means(bin)[x - table.reach];
    });
    return fabsf(differences.quantile(0.5F)) > share * own;
  }
};

/// Says in which bins a faulty column is interpolated: those where it is off, and the next ones.
struct Repairs {
  SINOFLOW_HOST_AND_DEVICE void operator()(const StripeTable& table, int x) const {
    Repair repair{x, x, 0};
    // The outermost columns never stand out, since their window is empty.
    while (table.profile(is_faulty)[repair.left] != 0) --repair.left;
    while (table.profile(is_faulty)[repair.right] != 0) ++repair.right;
    for (int bin = 0; bin < stripe_bins && repair.left != x; ++bin) {
      const float* const means = table.means(bin);
      const float off = fabsf(means[x] - repair.between(x, means[repair.left], means[repair.right]));
      const bool is_off = table.counts()[bin] > 0 &&
                          off > minimum(0.2F * table.profile(strength)[x], 2 * beside(table, strength, x));
      if (is_off || table.repairs_all_views) repair.bins |= 1U << bin;
    }
    repair.bins |= repair.bins << 1U | repair.bins >> 1U;
    table.repairs[x] = repair;
  }
};

}  // namespace stripe_stages

/// A view's level: its sum over a few columns.
SINOFLOW_HOST_AND_DEVICE float level_of_view(const float* line, int columns) {
  const int step = maximum(columns / 32, 1);
  float sum = 0;
  for (int x = step / 2; x < columns; x += step) sum += line[x];
  return sum;
}

/// From the views' `levels` to the bins' `counts`. `run(stage, count)` calls the stage with each table and
/// each index below `count`.
template <class Run>
void choose_views(Run run) {
  run(stripe_stages::UsualLevels{}, 1);
  run(stripe_stages::Counts{}, stripe_bins);
}

/// From the bins' `means` to the `offset` and the `repairs`.
template <class Run>
void find_stripes(const StripeSearch& search, Run run) {
  using namespace stripe_stages;
  const int columns = search.columns;
  const int groups = (columns + neighbourhood - 1) / neighbourhood;
  run(Measure{Measure::What::jump, search.reach}, columns);
  run(Scatter{1, scatter}, groups);
  run(OpenJumps{}, columns);
  run(Bands{}, 1);
  run(Sides{}, 1);
  run(SubtractBands{}, columns);
  for (const int scale : {1, 3}) {
    // On a narrow detector, the sample's edges would fill most of the wider windows.
    if (scale > 1 && columns < 32 * scale * search.reach) break;
    run(Measure{Measure::What::ripple, scale * search.reach}, columns);
    run(Scatter{scale, ripple_scatter}, groups);
    run(SubtractRipple{}, columns);
  }
  run(Measure{Measure::What::activity, search.reach}, columns);
  run(FaultyColumns{}, columns);
  run(Repairs{}, columns);
}

}  // namespace sinoflow::inline kernels
