#include "methods/iterative/framing.hpp"

#include <numbers>

namespace sinoflow {

RowShift RowShift::by(double distance) {
  constexpr int lobes = taps / 2;
  const auto sinc = [](double x) {
    return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
  };
  const double whole = std::floor(within_reach(distance));
  const double fraction = within_reach(distance) - whole;
  double weights[taps];
  double sum = 0;
  for (int k = 0; k < taps; ++k) {
    const double offset = k - (lobes - 1) - fraction;
    weights[k] = sinc(offset) * sinc(offset / lobes);
    sum += weights[k];
  }
  RowShift shift{.first = static_cast<int>(whole) - (lobes - 1)};
  for (int k = 0; k < taps; ++k) shift.weights[k] = static_cast<float>(weights[k] / sum);
  return shift;
}

Bytes Framing::bytes(const IterativeProblem& problem) {
  return bytes_for<std::size_t>(problem.all_lines().size()) + bytes_for<Range>(problem.result.rows) +
         bytes_for<RowShift>(problem.row_centres.size());
}

}  // namespace sinoflow
