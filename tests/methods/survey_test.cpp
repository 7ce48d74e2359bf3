// The one axis finder, on analytic sinograms.
#include "methods/centre/survey/survey.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "methods/centre/survey/blank_views.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Confidence = methods::AxisLine::Confidence;

/// Balls in a cylinder.
struct BallScan {
  std::vector<double> degrees;
  /// What the volume says, if that is something else.
  std::vector<double> stated;
  std::size_t rows = 2;
  std::size_t columns = 128;
  double axis = 60.3;
  double tilt = 0;
  double radius = 45;
  double noise = 0.005;
  /// The deviation of each view's sideways move.
  double shaking = 0;

  Array array() const {
    std::mt19937 random(7);
    std::uniform_real_distribution<double> share(0, 1);
    std::normal_distribution<double> normal;
    struct Ball {
      double reach, bearing, row, radius;
    };
    std::vector<Ball> balls(6 + rows / 2);
    for (Ball& ball : balls) {
      ball = {0.75 * radius * std::sqrt(share(random)), 6.3 * share(random),
              share(random) * static_cast<double>(rows), radius * (0.07 + 0.1 * share(random))};
    }
    std::vector<double> moves(degrees.size());
    for (double& move : moves) move = shaking * normal(random);
    const std::size_t middle = rows / 2;
    Array scan(
        {degrees.size(), rows, columns}, DType::f32,
        [&](std::size_t view, std::size_t row, std::size_t column) {
          const double right = static_cast<double>(column) - axis - moves[view];
          const double down = static_cast<double>(row) - static_cast<double>(middle);
          const double across = right * std::cos(tilt * one_degree) - down * std::sin(tilt * one_degree);
          const double height = right * std::sin(tilt * one_degree) + down * std::cos(tilt * one_degree) +
                                static_cast<double>(middle);
          const auto chord = [](double size, double x, double y) {
            return std::sqrt(std::max(0.0, size * size - x * x - y * y));
          };
          double path =
              chord(0.95 * radius, across - 0.04 * radius * std::cos(degrees[view] * one_degree), 0);
          for (const Ball& ball : balls)
            path += 2 * chord(ball.radius,
                              across - ball.reach * std::cos(degrees[view] * one_degree + ball.bearing),
                              height - ball.row);
          return 0.6 * path / radius + noise * normal(random);
        });
    std::vector<double> radians = stated.empty() ? degrees : stated;
    for (double& angle : radians) angle *= one_degree;
    scan.volume.angles = radians;
    return scan;
  }
};

std::vector<double> steps_over(double span, std::size_t count, double first = 0) {
  std::vector<double> degrees(count);
  for (std::size_t view = 0; view < count; ++view)
    degrees[view] = first + span * static_cast<double>(view) / static_cast<double>(count);
  return degrees;
}

std::vector<double> golden_over(double span, std::size_t count) {
  std::vector<double> degrees(count);
  for (std::size_t view = 0; view < count; ++view)
    degrees[view] = span * std::fmod(static_cast<double>(view) * 0.6180339887, 1);
  return degrees;
}

methods::Survey survey_of(const Array& scan, const methods::SurveyOptions& options = {},
                          std::size_t* most_views = nullptr) {
  MemoryBudget budget(methods::survey_bytes(scan.volume));
  return methods::survey_scan(scan.volume, options, budget,
                              [&](const std::vector<std::size_t>& views, const methods::Bands& bands) {
                                if (most_views != nullptr) *most_views = std::max(*most_views, views.size());
                                std::vector<float> line(scan.shape().columns);
                                for (const std::size_t row : bands.rows_to_read()) {
                                  const std::vector<methods::Bands::Share> shares = bands.shares_of(row);
                                  for (std::size_t view = 0; view < views.size(); ++view) {
                                    for (std::size_t x = 0; x < line.size(); ++x)
                                      line[x] = static_cast<float>(scan(views[view], row, x));
                                    bands.add(shares, view, line);
                                  }
                                }
                              });
}

void fill_view(Array& scan, std::size_t view, double value) {
  for (std::size_t row = 0; row < scan.shape().rows; ++row) {
    for (std::size_t x = 0; x < scan.shape().columns; ++x) scan.set(view, row, x, value);
  }
}

TEST(Survey, FindsTheAxisOfAnySpanInAnyOrder) {
  for (const auto& degrees : {steps_over(180, 120), steps_over(-183, 61, 90), steps_over(167, 120),
                              steps_over(140, 120), steps_over(230, 120), steps_over(360, 119),
                              steps_over(720, 240), golden_over(180, 150), golden_over(360, 233)}) {
    const methods::Survey survey = survey_of(BallScan{.degrees = degrees}.array());
    ASSERT_TRUE(survey.line.is_found()) << survey.span << ": " << survey.doubt;
    EXPECT_NEAR(survey.line.centre, 60.3, 0.1) << survey.span;
    EXPECT_NEAR(survey.air.value_or(1), 0, 0.005);
  }
}

TEST(Survey, FindsTheAxisOfASampleWiderThanTheView) {
  for (const auto& [span, axis] : {std::pair(180, 55.6), {360, 55.6}, {360, 9.4}, {360, 117.2}}) {
    const methods::Survey survey =
        survey_of(BallScan{.degrees = steps_over(span, 240), .axis = axis, .radius = 130}.array());
    EXPECT_EQ(survey.line.confidence, Confidence::sure) << axis << ": " << survey.doubt;
    EXPECT_NEAR(survey.line.centre, axis, 0.15);
    EXPECT_FALSE(survey.air);
  }
}

TEST(Survey, IsNotMisledByAStripeInTheAirThatIsItsOwnMirrorImage) {
  Array scan = BallScan{.degrees = steps_over(360, 120), .columns = 160, .axis = 14.3, .radius = 120}.array();
  for (std::size_t view = 0; view < 120; ++view) {
    for (const std::size_t row : {0, 1}) scan.set(view, row, 150, 2);
  }
  EXPECT_NEAR(survey_of(scan).line.centre, 14.3, 0.1);
}

TEST(Survey, ReadsFewViewsOfALongScan) {
  std::size_t views = 0;
  const methods::Survey survey =
      survey_of(BallScan{.degrees = steps_over(180, 3000), .rows = 1}.array(), {}, &views);
  EXPECT_NEAR(survey.line.centre, 60.3, 0.1);
  EXPECT_LT(views, 300);
}

TEST(Survey, PassesOverBlankViewsEvenAtTheEnds) {
  Array scan = BallScan{.degrees = steps_over(180, 150), .radius = 90}.array();
  for (const std::size_t view : {0, 70, 71, 72, 149}) fill_view(scan, view, 11.5);
  const methods::Survey survey = survey_of(scan);
  EXPECT_TRUE(survey.line.is_found());
  EXPECT_NEAR(survey.line.centre, 60.3, 0.15);
}

TEST(Survey, MeasuresTheTilt) {
  for (const auto& [span, tilt] : {std::pair(180, 0.0), {180, 0.8}, {180, -6}, {360, 3}, {150, -2.5}}) {
    const methods::Survey survey =
        survey_of(BallScan{.degrees = steps_over(span, 120), .rows = 48, .tilt = tilt}.array());
    ASSERT_TRUE(survey.line.is_found()) << tilt << ": " << survey.doubt;
    EXPECT_NEAR(survey.line.axis().tilt, tilt, tilt == 0 ? 0 : 0.2);
    EXPECT_NEAR(survey.line.centre, 60.3, 0.15);
  }
}

TEST(Survey, ItsUncertaintyCoversItsErrorUnderShaking) {
  for (const double radius : {45, 100}) {
    const double steady =
        survey_of(BallScan{.degrees = steps_over(180, 180), .radius = radius}.array()).line.uncertainty;
    for (const double shaking : {0.5, 1.0, 2.0}) {
      const methods::AxisLine line =
          survey_of(BallScan{.degrees = steps_over(180, 180), .radius = radius, .shaking = shaking}.array())
              .line;
      EXPECT_GT(line.uncertainty, steady);
      if (line.is_found()) {
        EXPECT_NEAR(line.centre, 60.3, 1.25 * line.uncertainty) << radius << " " << shaking;
      }
      if (shaking == 2) {
        EXPECT_NE(line.confidence, Confidence::sure) << radius;
      }
    }
  }
}

TEST(Survey, RefusesAWrongSpanAndNamesTheTrueOne) {
  for (const auto& [span, stated] : {std::pair(360, 180), {180, 360}, {200, 180}, {160, 180}, {330, 360}}) {
    const Array scan = BallScan{.degrees = steps_over(span, 180), .stated = steps_over(stated, 180)}.array();
    const methods::Survey survey = survey_of(scan);
    EXPECT_FALSE(survey.line.is_found());
    ASSERT_TRUE(survey.fault) << span << " as " << stated;
    const std::string cause = survey.fault.value().cause();
    EXPECT_NEAR(std::stod(cause.substr(cause.rfind(' '))), span, 6) << cause;
    EXPECT_FALSE(survey_of(scan, {.checks_angles = false}).fault);
  }
}

TEST(Survey, RefusesManyTurnsOnlyIfTheSampleChanges) {
  Array scan = BallScan{.degrees = steps_over(1080, 360)}.array();
  EXPECT_FALSE(survey_of(scan).fault);
  for (std::size_t view = 240; view < 360; ++view) {
    const double place = 60.3 + 20 * std::sin(scan.volume.angles[view]);
    for (std::size_t x = 0; x < 128; ++x) {
      for (const std::size_t row : {0, 1})
        scan.set(view, row, x,
                 scan(view, row, x) +
                     0.03 * std::sqrt(std::max(0.0, 36 - std::pow(static_cast<double>(x) - place, 2))));
    }
  }
  EXPECT_THAT(survey_of(scan).doubt, HasSubstr("3.0 turns"));
}

TEST(Survey, TakesAWholeCylinderForTheAxisButIsNotSure) {
  Array scan({90, 2, 128}, DType::f32, [](std::size_t /*view*/, std::size_t /*row*/, std::size_t column) {
    return 0.02 * std::sqrt(std::max(0.0, 900 - std::pow(static_cast<double>(column) - 70.4, 2)));
  });
  const methods::AxisLine line = survey_of(scan).line;
  EXPECT_EQ(line.confidence, Confidence::likely);
  EXPECT_NEAR(line.centre, 70.4, 0.1);
}

TEST(Survey, FindsNothingInNoise) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const methods::Survey survey =
        survey_of(Array::random({40 + 13 * seed, 1 + seed % 9, 16 + 7 * seed}, DType::f32, 0, 0.1, seed));
    EXPECT_FALSE(survey.line.is_found()) << seed;
    EXPECT_FALSE(survey.fault) << seed;
  }
}

class BlankViews : public ::testing::Test {
 protected:
  std::vector<methods::ViewLevels> levels = std::vector<methods::ViewLevels>(120, {0, 0.4F, 1});
};

TEST_F(BlankViews, AreThoseWithoutBeamOrWithASuddenDip) {
  levels[0] = {8, 9, 11.5F};
  for (const std::size_t view : {50, 51, 119}) levels[view] = {0.7F, 1.1F, 1.7F};
  EXPECT_THAT(methods::find_blank_views(levels), ElementsAre(0, 50, 51, 119));
}

TEST_F(BlankViews, IncludeThoseThatAPostCoversInPart) {
  levels[30] = levels[33] = {0, 2.5F, 6, 6};
  levels[31] = levels[32] = {5.8F, 6, 6.5F, 6};
  EXPECT_THAT(methods::find_blank_views(levels), ElementsAre(30, 31, 32, 33));
}

TEST_F(BlankViews, AreNotThoseOfALongShallowDip) {
  for (std::size_t view = 40; view < 52; ++view) levels[view] = {0.5F, 0.9F, 1.5F, 0.5F};
  EXPECT_THAT(methods::find_blank_views(levels), IsEmpty());
}

TEST_F(BlankViews, AreNotThoseInWhichADenseSampleIsOpaqueForLong) {
  for (std::size_t view = 40; view < 60; ++view) levels[view] = {0, 0.7F, 6, 0};
  EXPECT_THAT(methods::find_blank_views(levels), IsEmpty());
}

TEST_F(BlankViews, AreNotThoseOfAFadingBeamOrOfAPlateSeenEdgeOn) {
  for (std::size_t view = 0; view < levels.size(); ++view) {
    const float fading = 0.008F * static_cast<float>(view);
    const float edge_on = 6 * std::exp(-std::pow((static_cast<float>(view) - 60) / 4, 2.0F));
    levels[view] = {fading, 0.4F + fading, 1 + fading + edge_on};
  }
  EXPECT_THAT(methods::find_blank_views(levels), IsEmpty());
}

TEST(OwnFindCenterVo, PublishesTheSurveyedAxisAndTheBlankViewsInTheScansOrder) {
  Array scan = BallScan{.degrees = golden_over(180, 90)}.array();
  scan.volume.is_logarithmic = true;
  scan.volume.acquisition.axis = {.column = 60.25};
  for (const std::size_t view : {3, 40, 41}) fill_view(scan, view, 9);
  const MethodName finder{"sinoflow.methods", "find_center_vo"};
  const MethodOutcome outcome = run_method(finder, {}, scan);
  EXPECT_EQ(outcome.side_outputs.at("cor"), Value(60.25));
  EXPECT_EQ(outcome.side_outputs.at("left_out"), Value(Value::List{3, 40, 41}));
  EXPECT_THAT(run_method(finder, {{"find_blank_views", false}}, scan).side_outputs.at("left_out").list(),
              IsEmpty());
}

}  // namespace
}  // namespace sinoflow::testing
