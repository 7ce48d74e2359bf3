#include <algorithm>
#include <cmath>

#include "methods/common/shared_parameters.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

class CircularMask : public LineMethod {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("axis", axis_, "The axis of the cylinder that is kept: 1 for reconstructed slices.")
        .required(1);
    parameters.add("ratio", ratio_, "Its diameter, as a share of the shorter side of a slice.")
        .in("ratio")
        .at_least(0);
    parameters.add("val", outside_, "What the values outside it become.").in("data units");
    declare_tomopy_threads(parameters);
  }

  Needs plan(const Volume& input) override {
    input_ = input;
    const std::size_t rows = input.rows_in_preview();
    cylinder_axis_ = axis_.resolve(input.auto_axis);
    const std::size_t side = std::min(cylinder_axis_ == 0 ? rows : input.shape.angles,
                                      cylinder_axis_ == 2 ? rows : input.shape.columns);
    squared_radius_ = std::pow(ratio_ * static_cast<double>(side) / 2, 2);
    return {.output = input.as(DType::f32),
            .effect = Effect::transforms_in_place,
            .keeps_finite = std::isfinite(static_cast<float>(outside_)),
            .keeps_quantity = true};
  }

  void run(const Line& line) override {
    const auto* const input = static_cast<const float*>(line.input);
    auto* const output = static_cast<float*>(line.output);
    const Range kept = columns_kept(line);
    std::fill(output, output + kept.begin, static_cast<float>(outside_));
    if (input != output) std::copy(input + kept.begin, input + kept.end, output + kept.begin);
    std::fill(output + kept.end, output + line.columns, static_cast<float>(outside_));
  }

 private:
  /// From the middle of an axis, and 0 along the cylinder. It is exact, so rounding never decides a pixel.
  double squared_offset(int axis, std::size_t index, std::size_t length) const {
    const double offset = static_cast<double>(index) - static_cast<double>(length - 1) / 2;
    return axis == cylinder_axis_ ? 0 : offset * offset;
  }

  Range columns_kept(const Line& line) const {
    const double of_line = squared_offset(0, line.angle, input_.shape.angles) +
                           squared_offset(1, input_.row_in_preview(line.row), input_.rows_in_preview());
    // The first column inside, by bisection of the left half.
    Range candidates{0, (line.columns + 1) / 2};
    while (!candidates.empty()) {
      const std::size_t x = candidates.begin + candidates.size() / 2;
      const bool is_inside = of_line + squared_offset(2, x, line.columns) < squared_radius_;
      candidates = is_inside ? Range{candidates.begin, x} : Range{x + 1, candidates.end};
    }
    return {candidates.begin, std::max(candidates.begin, line.columns - candidates.begin)};
  }

  AxisChoice axis_;
  double ratio_ = 1;
  double outside_ = 0;

  Volume input_;
  int cylinder_axis_ = 1;
  double squared_radius_ = 0;
};

const Registration<CircularMask> circ_mask(
    {.names = {{"tomopy.misc.corr", "circ_mask"}},
     .summary = "Replace the values outside a circle round the middle of each slice."});

}  // namespace
}  // namespace sinoflow::methods
