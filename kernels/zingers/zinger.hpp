// Tells a zinger from a detail of the sample, for the host and the device alike.
#pragma once

#include "kernels/median/few_values.hpp"
#include "runtime/core/view.hpp"

namespace sinoflow::inline kernels {

/// The views that one is compared with, the nearest first.
struct NearViews {
  static constexpr int most = 4;

  int count = 0;
  /// Past `count` they repeat, so that all can be read.
  std::uint32_t views[most]{};
  /// From the view itself to each: in radians, and by the recorded move in columns.
  float turns[most]{};
  int shifts[most]{};
};

struct ZingerRule {
  /// The least excess of a zinger.
  float difference = 0;
  /// 1 where bright is high, and -1 in attenuation.
  float sign = 1;
  /// Of a zinger, in columns.
  int widest = 3;
  bool compares_rows = true;
  bool compares_columns = true;
  /// Of the volume.
  std::size_t rows = 0;
};

/// Of a value's brightness over the median of four others.
template <class Floats>
SINOFLOW_HOST_AND_DEVICE Floats excess_over(const ZingerRule& rule, Floats own, Floats a, Floats b, Floats c,
                                            Floats d) {
  const Floats middle = maximum(minimum(a, b), minimum(c, d)) + minimum(maximum(a, b), maximum(c, d));
  return rule.sign * (own - 0.5F * middle);
}

/// The quick test, which few values pass, against the same pixel in the four near views.
template <class Floats>
SINOFLOW_HOST_AND_DEVICE auto may_be_zinger(const ZingerRule& rule, Floats own, Floats a, Floats b, Floats c,
                                            Floats d) {
  return excess_over(rule, own, a, b, c, d) >= 0.75F * rule.difference;
}

/// The full test, of the pixels of one line.
class ZingerTest {
 public:
  SINOFLOW_HOST_AND_DEVICE ZingerTest(const ZingerRule& rule, const View<const float>& input,
                                      const NearViews& near, std::size_t view, std::size_t row)
      : rule_(rule),
        near_(near),
        columns_(static_cast<int>(input.columns)),
        own_(input.line(view, row)),
        above_(rule.compares_rows && row > 0 ? -static_cast<std::ptrdiff_t>(input.row_stride) : 0),
        below_(rule.compares_rows && row + 1 < rule.rows ? static_cast<std::ptrdiff_t>(input.row_stride)
                                                         : 0) {
    for (int index = 0; index < NearViews::most; ++index) others_[index] = input.line(near.views[index], row);
  }

  /// The same row of each near view.
  SINOFLOW_HOST_AND_DEVICE const float* const* other_lines() const { return others_; }

  /// The pixel's own value, unless it is a zinger.
  SINOFLOW_HOST_AND_DEVICE float cleaned(int x) {
    const float value = at(own_, x);
    if (rule_.sign < 0 && value < -no_beam) return own_[x];
    if (near_.count > 0) {
      const float over_views =
          excess_over(rule_, own_[x], others_[0][x], others_[1][x], others_[2][x], others_[3][x]);
      if (over_views < 3.5F * noise_near(x)) return own_[x];
    }
    // On a steep edge, a zinger may stand out from the rows above and below alone.
    const bool along_row = rule_.compares_columns && contrast(own_, x, true) >= rule_.difference / 2;
    const float excess = contrast(own_, x, along_row);
    if (!along_row && !(excess >= rule_.difference)) return own_[x];
    const Spot spot{x, value, excess, along_row, drop(own_, x) >= 0.6F * excess};

    const unsigned lit = lit_views(spot);
    const float expected = expected_at(spot, lit);
    const bool is_zinger = value - expected >= rule_.difference &&
                           (spot.is_low || outshines_views(spot, lit)) && !has_track(spot, lit);
    return is_zinger ? rule_.sign * expected : own_[x];
  }

 private:
  /// An attenuation that only noise is left of.
  static constexpr float no_beam = 7;

  struct Spot {
    int x;
    float brightness;
    float contrast;
    bool along_row;
    /// It ends above or below, as the gap between two wires does not.
    bool is_low;
  };

  SINOFLOW_HOST_AND_DEVICE float at(const float* line, std::ptrdiff_t x) const {
    return rule_.sign * line[x];
  }
  SINOFLOW_HOST_AND_DEVICE static bool has(unsigned set, int index) { return ((set >> index) & 1U) != 0; }

  /// The standard deviation in the pixel's part of the line, from the median of its second differences.
  SINOFLOW_HOST_AND_DEVICE float noise_near(int x) {
    constexpr int samples = 32;
    constexpr int width = 2 * samples;
    const int first = maximum(0, minimum(x - x % width, columns_ - 1 - width));
    if (first == noise_start_) return noise_;
    const auto is_inside = [&](int index) { return first + 2 * index + 2 < columns_; };
    const auto bend = [&](int index) {
      const float* const three = own_ + first + static_cast<std::ptrdiff_t>(2 * index);
      return fabsf(three[0] + three[2] - 2 * three[1]);
    };
    constexpr float deviation_per_bend = 0.605F;
    noise_start_ = first;
    noise_ = deviation_per_bend * FewValues<samples>(is_inside, bend).quantile(0.5F);
    return noise_;
  }

  /// Over the brightest run through the pixel that is too wide for a zinger, or else over the next rows.
  SINOFLOW_HOST_AND_DEVICE float contrast(const float* line, int x, bool along_row) const {
    if (!along_row) {
      const float above = at(line, x + (above_ != 0 ? above_ : below_));
      return at(line, x) - maximum(above, at(line, x + (below_ != 0 ? below_ : above_)));
    }
    const int span = minimum(rule_.widest, columns_ - 1);
    float floor = -float_infinity;
    for (int first = maximum(x - span, 0); first <= minimum(x, columns_ - 1 - span); ++first) {
      float darkest = at(line, first);
      for (int step = 1; step <= span; ++step) darkest = minimum(at(line, first + step), darkest);
      floor = maximum(darkest, floor);
    }
    return at(line, x) - floor;
  }

  /// How far a detail can move on the way to a near view.
  SINOFLOW_HOST_AND_DEVICE int reach(int index) const {
    constexpr float furthest = 32;
    return 2 + static_cast<int>(
                   minimum(0.75F * static_cast<float>(columns_) * fabsf(near_.turns[index]), furthest));
  }

  SINOFLOW_HOST_AND_DEVICE int inside(int x) const { return maximum(0, minimum(x, columns_ - 1)); }

  SINOFLOW_HOST_AND_DEVICE float brightest(int index, int x, int distance) const {
    const int centre = x + near_.shifts[index];
    float most = -float_infinity;
    for (int other = inside(centre - distance); other <= inside(centre + distance); ++other) {
      most = maximum(at(others_[index], other), most);
    }
    return most;
  }

  /// A bit for each near view that is not blank around the spot.
  SINOFLOW_HOST_AND_DEVICE unsigned lit_views(const Spot& spot) const {
    const float ground = spot.brightness - spot.contrast;
    const float least = rule_.sign < 0 ? ground - 1.5F : 0.22F * ground;
    unsigned lit = 0;
    for (int index = 0; index < near_.count; ++index) {
      if (brightest(index, spot.x, rule_.widest) >= least) lit |= 1U << index;
    }
    return lit;
  }

  /// The median of the nearest pixels outside the spot, along each of the three axes.
  SINOFLOW_HOST_AND_DEVICE float expected_at(const Spot& spot, unsigned lit) const {
    const float limit = spot.brightness - spot.contrast / 2;
    float values[6];
    int count = 0;
    for (int side = -1; side <= 1 && rule_.compares_columns; side += 2) {
      int x = spot.x + side;
      while (spot.along_row && x == inside(x) && at(own_, x) > limit && abs(x - spot.x) < rule_.widest)
        x += side;
      if (x == inside(x)) values[count++] = at(own_, x);
    }
    if (above_ != 0 && at(own_, spot.x + above_) <= limit) values[count++] = at(own_, spot.x + above_);
    if (below_ != 0 && at(own_, spot.x + below_) <= limit) values[count++] = at(own_, spot.x + below_);
    for (int index = 0, taken = 0; index < near_.count && taken < 2; ++index) {
      if (!has(lit, index)) continue;
      values[count++] = brightest(index, spot.x, 0);
      ++taken;
    }
    if (count == 0) return spot.brightness;
    return FewValues<8>([&](int index) { return index < count; }, [&](int index) { return values[index]; })
        .quantile(0.5F);
  }

  /// To the darker of the next rows.
  SINOFLOW_HOST_AND_DEVICE float drop(const float* line, int x) const {
    return at(line, x) - minimum(at(line, x + above_), at(line, x + below_));
  }

  /// Whether it is brighter than all that can have moved here, in all near views but one of four.
  SINOFLOW_HOST_AND_DEVICE bool outshines_views(const Spot& spot, unsigned lit) const {
    int darker = 0;
    int rivals = 0;
    for (int index = 0; index < near_.count; ++index) {
      if (!has(lit, index)) continue;
      ++(brightest(index, spot.x, 1 + reach(index) / 3) <= spot.brightness - rule_.difference / 2 ? darker
                                                                                                  : rivals);
    }
    return darker > 2 * rivals;
  }

  SINOFLOW_HOST_AND_DEVICE bool resembles(const Spot& spot, int index, int move) const {
    const int x = spot.x + near_.shifts[index] + move;
    if (x != inside(x)) return false;
    const float* const line = others_[index];
    const float other = contrast(line, x, spot.along_row);
    if (other < 0.4F * spot.contrast || other > 2.5F * spot.contrast) return false;
    // An upright fringe does not vouch for a dot.
    return !spot.is_low || drop(line, x) >= 0.25F * spot.contrast;
  }

  /// Whether the other views have such a spot too, in line with this one. Of three or four, one may lack it.
  SINOFLOW_HOST_AND_DEVICE bool has_track(const Spot& spot, unsigned lit) const {
    int left = 0;
    for (int index = 0; index < near_.count; ++index) left += has(lit, index) ? 1 : 0;
    const int needed = left > 2 ? left - 1 : maximum(left, 1);
    for (int first = 0; left >= needed; ++first) {
      if (!has(lit, first)) continue;
      --left;
      for (int move = -reach(first); move <= reach(first); ++move) {
        if (!resembles(spot, first, move)) continue;
        int found = 1;
        for (int second = first + 1; second < near_.count; ++second) {
          found += has(lit, second) && goes_on(spot, first, move, second) ? 1 : 0;
        }
        if (found >= needed) return true;
      }
    }
    return false;
  }

  /// Whether a spot that makes `move` on the way to the first view is where it should be in the second.
  SINOFLOW_HOST_AND_DEVICE bool goes_on(const Spot& spot, int first, int move, int second) const {
    // Two views at one angle say nothing of the speed.
    const float ratio = near_.turns[second] / (near_.turns[first] != 0 ? near_.turns[first] : 1e-9F);
    const auto furthest = static_cast<float>(reach(second));
    const float centre = ratio * static_cast<float>(move);
    const float slack = 0.9F + 0.6F * fabsf(ratio);
    const auto from = static_cast<int>(ceilf(minimum(maximum(centre - slack, -furthest), furthest + 1)));
    const auto to = static_cast<int>(floorf(maximum(minimum(centre + slack, furthest), -furthest - 1)));
    for (int other = from; other <= to; ++other) {
      if (resembles(spot, second, other)) return true;
    }
    return false;
  }

  const ZingerRule& rule_;
  const NearViews& near_;
  int columns_;
  const float* own_;
  /// From a pixel to those in the next rows, or 0 where there is none.
  std::ptrdiff_t above_;
  std::ptrdiff_t below_;
  const float* others_[NearViews::most];
  /// The last answer of `noise_near`, which the next pixels share.
  int noise_start_ = -1;
  float noise_ = 0;
};

}  // namespace sinoflow::inline kernels
