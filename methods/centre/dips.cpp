#include "methods/centre/dips.hpp"

#include <algorithm>

namespace sinoflow::methods {
namespace {

/// The highest point on the way from `*from` to a lower one, or to the end.
template <class Iterator>
double ridge(Iterator from, Iterator end) {
  const Iterator lower = std::find_if(from, end, [&](double height) { return !(height >= *from); });
  return *std::max_element(from, lower);
}

template <class Iterator>
double steps_to_reach(double level, Iterator from, Iterator end) {
  return static_cast<double>(std::find_if(from, end, [&](double height) { return height >= level; }) - from);
}

}  // namespace

std::vector<Dip> dips_of(std::span<const double> curve) {
  std::vector<Dip> dips;
  for (std::size_t i = 1; i + 1 < curve.size(); ++i) {
    if (!(curve[i] < curve[i - 1])) continue;
    const auto rightwards = curve.subspan(i).begin();
    const auto leftwards = curve.first(i + 1).rbegin();
    const double prominence =
        std::min(ridge(leftwards, curve.rend()), ridge(rightwards, curve.end())) - curve[i];
    if (!(prominence > 0)) continue;
    const double half_way = curve[i] + prominence / 2;
    const auto place = static_cast<double>(i);
    dips.push_back({place, prominence, place - steps_to_reach(half_way, leftwards, curve.rend()),
                    place + steps_to_reach(half_way, rightwards, curve.end())});
  }
  return dips;
}

}  // namespace sinoflow::methods
