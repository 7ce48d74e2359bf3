// How each column differs from its neighbours, over all bins. It is most of the search's work, so the host
// takes a vector of columns at a time.
#pragma once

#include "kernels/median/few_values.hpp"
#include "kernels/stripes/stripe_table.hpp"

namespace sinoflow::inline kernels {
namespace stripe_stages {

using enum StripeProfile;

/// The host has the same for a vector of neighbouring columns.
struct OneColumn : OneLane {
  SINOFLOW_HOST_AND_DEVICE static float get(const float* from) { return *from; }
  SINOFLOW_HOST_AND_DEVICE static void put(float* to, float value) { *to = value; }
  SINOFLOW_HOST_AND_DEVICE static float place(int x) { return static_cast<float>(x); }
};

/// A window stays centred on its column, and so shrinks towards the borders.
SINOFLOW_HOST_AND_DEVICE int reach_at(const StripeTable& table, int x, int reach) {
  return minimum(reach, minimum(x, table.columns - 1 - x));
}

/// The step from the column before, beyond the sample's slope.
template <class Columns>
SINOFLOW_HOST_AND_DEVICE auto jump_in_bin(const StripeTable& table, int bin, int x) {
  if (x == 0) return Columns::all(0);
  const int count = minimum(2 * table.reach + 1, table.columns - 1);
  const int first = maximum(1, minimum(x - table.reach, table.columns - count));
  const float* const means = table.means(bin) + first;
  const auto step = [&](int index) { return Columns::get(means + index) - Columns::get(means + index - 1); };
  return step(x - first) - median_of_few(count, step);
}

/// Of a column over the parabola that fits its window best.
template <class Columns>
SINOFLOW_HOST_AND_DEVICE auto ripple(const StripeTable& table, int bin, int x, int reach) {
  const auto m = static_cast<float>(reach);
  const float* const means = table.means(bin) + x;
  const auto own = Columns::get(means);
  auto sum = Columns::all(0);
  for (int step = 1; step <= reach; ++step) {
    const float weight = 3 * m * (m + 1) - 1 - static_cast<float>(5 * step * step);
    sum += weight * ((own - Columns::get(means - step)) + (own - Columns::get(means + step)));
  }
  return 3 / ((2 * m + 3) * (2 * m + 1) * (2 * m - 1)) * sum;
}

/// Of a column over the median of its window.
template <class Columns>
SINOFLOW_HOST_AND_DEVICE auto excess(const StripeTable& table, int bin, int x) {
  const int reach = reach_at(table, x, table.reach);
  const float* const window = table.means(bin) + x - reach;
  const auto value = [&](int index) { return Columns::get(window + index); };
  return value(reach) - median_of_few(2 * reach + 1, value);
}

/// Sets `typical` and `error`, and for the activity `strength` and `peak` too.
struct Measure {
  enum class What : std::uint8_t { jump, ripple, activity };

  What what;
  /// It reads one column more on the left.
  int reach;

  SINOFLOW_HOST_AND_DEVICE void operator()(const StripeTable& table, int x) const { at<OneColumn>(table, x); }

  /// Several columns must lie further than `reach` from the borders.
  template <class Columns>
  SINOFLOW_HOST_AND_DEVICE void at(const StripeTable& table, int x) const {
    using Floats = decltype(Columns::all(0));
    Floats values[stripe_bins];
    for (int bin = 0; bin < stripe_bins; ++bin) {
      switch (what) {
        case What::jump: values[bin] = jump_in_bin<Columns>(table, bin, x); break;
        case What::ripple: values[bin] = ripple<Columns>(table, bin, x, reach_at(table, x, reach)); break;
        default: values[bin] = excess<Columns>(table, bin, x);
      }
    }
    const auto has_views = [&](int bin) { return table.counts()[bin] > 0; };
    const FewValues<stripe_bins, Floats> sorted(has_views, [&](int bin) { return values[bin]; });
    Floats independent = Columns::all(static_cast<float>(maximum(sorted.count(), 1)));
    // Near the axis the sample hardly moves from bin to bin, so their agreement proves less.
    if (table.knows_axis)
      independent = minimum(independent, 1.0F + Columns::absolute(Columns::place(x) - table.axis));
    constexpr float error_per_quartile_range = 0.93F;
    const Floats quartile_range = sorted.quantile(0.75F) - sorted.quantile(0.25F);
    Columns::put(table.profile(typical) + x, sorted.quantile(0.5F));
    Columns::put(table.profile(error) + x,
                 error_per_quartile_range * quartile_range / Columns::root(independent));
    if (what != What::activity) return;

    const FewValues<stripe_bins, Floats> sizes(has_views,
                                               [&](int bin) { return Columns::absolute(values[bin]); });
    Columns::put(table.profile(strength) + x, maximum(lasting(table, values), sizes.quantile(0.5F)));
    Columns::put(table.profile(peak) + x, sizes.quantile(0.97F));
  }

  /// The most that the values keep up, with one sign, through a fifth of the bins.
  template <class Floats>
  SINOFLOW_HOST_AND_DEVICE static Floats lasting(const StripeTable& table, const Floats* values) {
    constexpr int run = stripe_bins / 5;
    Floats most{};
    for (int first = 0; first + run <= stripe_bins; ++first) {
      Floats low = Floats{} + float_infinity;
      Floats high = -low;
      int count = 0;
      for (int bin = first; bin < first + run; ++bin) {
        if (table.counts()[bin] == 0) continue;
        low = minimum(values[bin], low);
        high = maximum(values[bin], high);
        ++count;
      }
      if (2 * count > run) most = maximum(maximum(low, -high), most);
    }
    return most;
  }
};

}  // namespace stripe_stages

struct StripeOffsetKernels {
  /// For the columns from `begin` up to `end`, to the same bits as one by one.
  void (*measure)(const stripe_stages::Measure& stage, const StripeTable& table, int begin, int end);
};

}  // namespace sinoflow::inline kernels
