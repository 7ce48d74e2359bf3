#include <algorithm>
#include <cmath>
#include <numbers>

#include "methods/centre/dips.hpp"
#include "methods/centre/vo_search.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

using namespace methods;

using ::testing::_;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Optional;

const MethodName httomo_vo{"httomolibgpu.recon.rotation", "find_center_vo"};
const MethodName tomopy_vo{"tomopy.recon.rotation", "find_center_vo"};

/// Three discs within `size` of the axis, which each row has at a column of its own.
Array discs_at(const std::vector<double>& radians, std::size_t columns, const std::vector<double>& axes,
               double size) {
  static constexpr double disc[3][3] = {{0.1, 0.2, 0.6}, {-0.5, 0.3, 0.2}, {0.4, -0.6, 0.15}};
  Array scan({radians.size(), axes.size(), columns}, DType::f32,
             [&](std::size_t angle, std::size_t row, std::size_t column) {
               double path = 0;
               for (const auto& [x, y, radius] : disc) {
                 const double off = (static_cast<double>(column) - axes[row]) / size -
                                    x * std::cos(radians[angle]) - y * std::sin(radians[angle]);
                 path += std::sqrt(std::max(0.0, radius * radius - off * off));
               }
               return 1000 * path;
             });
  scan.volume.angles = radians;
  return scan;
}

/// As an encoder gives them that starts again at 360 degrees.
std::vector<double> even_angles(std::size_t count, double first_degrees, double step_degrees) {
  std::vector<double> radians(count);
  for (std::size_t k = 0; k < count; ++k)
    radians[k] =
        std::fmod(first_degrees + static_cast<double>(k) * step_degrees, 360) * std::numbers::pi / 180;
  return radians;
}

Array discs(std::size_t angles, std::size_t columns, const std::vector<double>& axes, double size) {
  return discs_at(even_angles(angles, 0, 180 / static_cast<double>(angles)), columns, axes, size);
}

double axis_of(const MethodOutcome& outcome) { return outcome.side_outputs.at("cor").real(); }

TEST(FindCenterVo, FindsTheAxisWithoutAWarning) {
  for (const MethodName& name : {httomo_vo, tomopy_vo}) {
    for (const auto& [columns, axis] : {std::pair(160, 71.25), {151, 90.5}, {160, 79.75}}) {
      const Array scan = discs(120, columns, {axis}, 50);
      for (const DType dtype : {DType::f32, DType::u16}) {
        const MethodOutcome outcome =
            run_method(name, {{"smin", -20}, {"smax", 20}, {"step", 0.25}}, scan.as(dtype));
        EXPECT_NEAR(axis_of(outcome), axis, 0.25);
        EXPECT_THAT(outcome.warnings, IsEmpty());
      }
    }
  }
}

TEST(FindCenterVo, FindsTheAxisOfAWideScanThroughItsBins) {
  const MethodOutcome outcome = run_method(httomo_vo, {}, discs(200, 2050, {1003.5}, 300));
  EXPECT_NEAR(axis_of(outcome), 1003.5, 0.5);
  EXPECT_THAT(outcome.warnings, IsEmpty());
}

TEST(FindCenterVo, LeavesItsRangeForAMuchClearerAxisAndSaysSo) {
  for (const double axis : {230.0, 375.0, 451.0}) {
    const Array scan = discs(120, 640, {axis}, 150);
    for (const MethodName& name : {httomo_vo, tomopy_vo}) {
      const MethodOutcome outcome = run_method(name, {}, scan);
      EXPECT_NEAR(axis_of(outcome), axis, 0.5);
      EXPECT_THAT(outcome.warnings, ElementsAre(HasSubstr("much clearer axis")));
    }
  }
}

TEST(FindCenterVo, IsNotMisledByAScoreThatFallsOffTowardsTheEdge) {
  const MethodOutcome outcome = run_method(httomo_vo, {}, discs(120, 151, {90.5}, 50));
  EXPECT_NEAR(axis_of(outcome), 90.5, 0.25);
  EXPECT_THAT(outcome.warnings, ElementsAre(HasSubstr("found column 25,")));
}

TEST(FindCenterVo, StartsFromTheGivenColumn) {
  const MethodOutcome outcome = run_method(
      httomo_vo, {{"cor_initialisation_value", 100}, {"smin", -9}, {"smax", 9}}, discs(91, 300, {104.5}, 80));
  EXPECT_EQ(axis_of(outcome), 104.5);
  EXPECT_THAT(outcome.warnings, IsEmpty());
}

TEST(FindCenterVo, WarnsOfASinogramThatShowsNoAxis) {
  const Array blank({30, 1, 200}, DType::u16, [](auto...) { return 500.0; });
  EXPECT_THAT(run_method(httomo_vo, {}, blank).warnings, ElementsAre(HasSubstr("at an end of its range")));
}

TEST(FindCenterVo, LooksAtTheRowThatItIsGiven) {
  const Array scan = discs(61, 96, {40, 43, 46, 49}, 30);
  for (const Pattern pattern : {Pattern::projection, Pattern::sinogram}) {
    for (const auto& [row, axis] :
         {std::pair<Value, double>({}, 43), {"mid", 43}, {0, 40}, {2, 46}, {-1, 49}}) {
      EXPECT_EQ(axis_of(run_method(httomo_vo, {{"ind", row}}, scan, {.pattern = pattern})), axis);
    }
  }
}

TEST(FindCenterVo, AveragesTheRowsThatExistWithNanAsZero) {
  const Array clean = discs(61, 96, {45.5}, 30);
  const Array noise = Array::random({61, 1, 96}, DType::f32, 0, 20000, 3);
  // Only the first two rows together show anything.
  Array scan({61, 3, 96}, DType::f32, [&](std::size_t angle, std::size_t row, std::size_t column) {
    return row == 1 ? clean(angle, 0, column) - noise(angle, 0, column) : noise(angle, 0, column);
  });
  scan.set(9, 0, 2, NAN);
  scan.set(9, 1, 2, INFINITY);
  MethodRig rig(httomo_vo, {{"ind", 0}, {"average_radius", 1}}, scan);
  EXPECT_THAT(rig.needs().sample, Optional(FieldsAre(Pattern::sinogram, std::vector{Range{0, 2}})));
  EXPECT_EQ(axis_of(rig.run()), 45.5);
}

TEST(FindCenterVo, RefusesRowsThatDoNotExistAndTinySinograms) {
  const auto refusal = [](const Arguments& arguments, Shape shape) {
    return error_of([&] { run_method(httomo_vo, arguments, Array::random(shape, DType::f32, 0, 1, 1)); });
  };
  EXPECT_THAT(refusal({{"ind", 4}}, {9, 4, 32}), HasSubstr("rows 0 to 3"));
  EXPECT_THAT(refusal({{"ind", -5}}, {9, 4, 32}), HasSubstr("rows 0 to 3"));
  EXPECT_THAT(refusal({{"ind", "top"}}, {9, 4, 32}), HasSubstr("'mid'"));
  EXPECT_THAT(refusal({{"average_radius", 2}}, {9, 4, 32}), HasSubstr("at most 1"));
  EXPECT_THAT(refusal({}, {9, 4, 9}), HasSubstr("at least 2 x 10"));
}

TEST(FindCenterVo, ObjectsToALongerTurn) {
  for (const auto& angles : {even_angles(100, 0, 3), even_angles(121, 0, 3), even_angles(119, 200, -3.02),
                             even_angles(240, 10, 3)})
    EXPECT_THAT(run_method(httomo_vo, {}, discs_at(angles, 96, {44.3}, 30)).objection,
                HasSubstr("made for half a turn"));
}

TEST(FindCenterVo, TakesHalfATurnWhoseAnglesWrapRound) {
  const std::vector<double> angles = even_angles(120, 270, 1.5);
  const MethodOutcome outcome =
      run_method(httomo_vo, {{"smin", -9}, {"smax", 9}}, discs_at(angles, 96, {44.3}, 30));
  EXPECT_NEAR(axis_of(outcome), 44.3, 0.75);
  EXPECT_EQ(outcome.objection, "");
}

/// Its logarithmic score is 0 but for a dip at column 90, and another at column 200.
class TwoDips : public AxisScorer {
 public:
  TwoDips(double near, double far) : near_(near), far_(far) {}

  void set_scale(const Scale& /*scale*/) override {}
  std::vector<double> scores(std::span<const double> axes) override {
    std::vector<double> result(axes.size());
    std::ranges::transform(axes, result.begin(), [&](double axis) {
      const auto dip = [&](double place) { return std::max(0.0, 1 - std::abs(axis - place) / 5); };
      return std::exp(-near_ * dip(90) - far_ * dip(200));
    });
    return result;
  }

 private:
  double near_;
  double far_;
};

TEST(VoSearch, GivesWayOnlyToADipThatIsProminentAndThreeTimesAsMuchSo) {
  const auto outcome = [](double near, double far) {
    TwoDips scorer(near, far);
    return VoSearch{.angles = 90, .columns = 256, .coarse = {70, 170, 1}, .fine_radius = 6}.run(scorer);
  };
  EXPECT_THAT(outcome(0.2, 0.75),
              FieldsAre(200, Optional(HasSubstr("column 200, which is used instead")), _, _));
  EXPECT_THAT(outcome(0.1, 0.65), FieldsAre(90, Optional(HasSubstr("may be near column 200")), _, _));
  EXPECT_THAT(outcome(0.1, 0.45), FieldsAre(90, std::nullopt, _, _));
  EXPECT_THAT(outcome(0.9, 2.6), FieldsAre(90, std::nullopt, _, _));
}

TEST(Dips, HaveTheirTopographicProminence) {
  const std::vector<double> curve{0, 5, 4, 1, 1, 3, 2, 8, 7, 7, 6};
  EXPECT_THAT(dips_of(curve), ElementsAre(FieldsAre(3, 4, 2, 5), FieldsAre(6, 1, 5, 7)));
}

}  // namespace
}  // namespace sinoflow::testing
