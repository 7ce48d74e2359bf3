// The methods that rest on a histogram of the whole volume, each with the steps that a pipeline adds for it.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/pipeline/saving.hpp"
#include "runtime/pipeline/write.hpp"
#include "runtime/plan/planner.hpp"
#include "tests/methods/every_isa.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/method_rig.hpp"
#include "tests/support/pipeline_text.hpp"
#include "tests/support/plain_run.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const std::string our_rescale = "sinoflow.methods.rescale";
const std::string thresholding = "httomolib.misc.segm.binary_thresholding";

std::vector<double> sorted_voxels(const Array& array) {
  const Shape shape = array.shape();
  std::vector<double> values(shape.voxels());
  for (std::size_t index = 0; index < values.size(); ++index) {
    const std::size_t line = index / shape.columns;
    values[index] = array(line / shape.rows, line % shape.rows, index % shape.columns);
  }
  std::ranges::sort(values);
  return values;
}

Value percentiles_of(const Array& input, const Arguments& arguments) {
  return run_method({"sinoflow.methods", "find_percentiles"}, arguments, input, {.workers = 2})
      .side_outputs.at("limits");
}

PlainOutcome run_step(const std::string& name, const std::string& parameters, const Array& input) {
  return run_plainly(make_pipeline({step_text(name, parameters)}), ArrayScan(input));
}

/// Slices of a disc with a denser core, with noise, inside the mask of a reconstruction.
Array masked_phantom() {
  const Array noise = Array::random({40, 3, 40}, DType::f32, -0.02, 0.02, 1);
  return {noise.shape(), DType::f32, [&](std::size_t i, std::size_t slice, std::size_t j) {
            const double radius = std::hypot(static_cast<double>(i) - 19.5, static_cast<double>(j) - 19.5);
            return radius > 20 ? 0 : noise(i, slice, j) + (radius < 7 ? 1 : 0.6);
          }};
}

TEST(FindPercentiles, AreWithinATenthOfAPerCentOfThoseOfASortAtAnyScale) {
  const Array noise = Array::random({2, 2, 1100}, DType::f32, -1, 2, 1);
  const auto spread = [&](double scale) {
    return Array(noise.shape(), DType::f32, [&](auto... at) { return scale * std::pow(noise(at...), 3); });
  };
  for (const Array& input :
       {spread(1e-20), spread(-1e20), Array::random(noise.shape(), DType::u16, 1, 65536, 2)}) {
    const std::vector<double> values = sorted_voxels(input);
    on_every_isa([&] {
      EXPECT_EQ(percentiles_of(input, {{"low", 0}, {"high", 100}}),
                Value(Value::List{values.front(), values.back()}));
      const Value limits = percentiles_of(input, {{"low", 5}, {"high", 50}});
      EXPECT_NEAR(limits.list()[0].real(), values[220], 1e-3 * std::abs(values[220]));
      EXPECT_NEAR(limits.list()[1].real(), values[2199], 1e-3 * std::abs(values[2199]));
    });
  }
}

TEST(FindPercentiles, CountPastTheSixteenBitsOfAWorker) {
  const Array input({1, 1, 70000}, DType::u8, [](auto, auto, std::size_t x) {
    return x < 66000 ? 1 : x < 69000 ? 2 : 4;
  });
  const Value limits = percentiles_of(input, {{"low", 90}, {"high", 95}});
  EXPECT_NEAR(limits.list()[0].real(), 1, 1e-3);
  EXPECT_NEAR(limits.list()[1].real(), 2, 2e-3);
}

TEST(FindPercentiles, LeaveOutTheZerosOfAMaskUnlessAsked) {
  Array input = masked_phantom();
  input.set(0, 0, 0, NAN);
  input.set(0, 0, 1, -0.0);
  EXPECT_NEAR(percentiles_of(input, {}).list()[0].real(), 0.58, 1e-3);
  EXPECT_EQ(percentiles_of(input, {{"count_zeros", true}}).list()[0].real(), 0);
}

TEST(FindPercentiles, TakeTheWholeRangeWhereTheyCoincide) {
  Array input(Volume{.shape = {2, 2, 20}});
  EXPECT_EQ(percentiles_of(input, {}), Value(Value::List{0.0, 0.0}));
  input.set(1, 1, 1, 3);
  EXPECT_EQ(percentiles_of(input, {}), Value(Value::List{0.0, 3.0}));
}

TEST(Rescale, KeepsThePictureThatOneHotVoxelFlattensInRescaleToInt) {
  const Array truth = masked_phantom();
  Array input = truth;
  input.set(0, 1, 0, 1e30);
  const auto grey_levels = [](const Array& array) {
    std::vector<double> values = sorted_voxels(array);
    return std::unique(values.begin(), values.end()) - values.begin();
  };
  EXPECT_EQ(grey_levels(run_step("httomolib.misc.rescale.rescale_to_int", "", input).volumes.back()), 2);

  const PlainOutcome outcome = run_step(our_rescale, "bits: 8", input);
  const Array& integers = outcome.volumes.back();
  const double scale = outcome.side_outputs.back().at("scale").real();
  const double offset = outcome.side_outputs.back().at("offset").real();
  const Array undone(truth.shape(), DType::f32,
                     [&](auto... at) { return truth(at...) == 0 ? 0 : integers(at...) * scale + offset; });
  EXPECT_GT(grey_levels(integers), 40);
  EXPECT_LT(largest_difference(undone, truth), 0.001);  // Half a step is 0.44 / 510.
}

TEST(Rescale, RoundsToTheNearestIntegerBetweenGivenLimitsAndSaysHowToUndoIt) {
  const std::array values{-5.0, -1.0, -0.76, -0.74, 100.0, 32766.2, 32766.5, 1e30};
  const std::array integers{0, 0, 0, 1, 202, 65534, 65535, 65535};
  Array input({1, 1, 8}, DType::f32, [&](auto, auto, std::size_t x) { return values.at(x); });
  input.volume.quantity.unit = "1/cm";
  const Array expected(input.shape(), DType::u16, [&](auto, auto, std::size_t x) { return integers.at(x); });
  on_every_isa([&] {
    MethodRig rig({"sinoflow.methods", "rescale"}, {{"limits", Value::List{-1, 32766.5}}}, input);
    EXPECT_TRUE(rig.needs().quantity == (Quantity{"1/cm", Packing{.scale = 0.5, .offset = -1}}));
    EXPECT_TRUE(same_bits(rig.run().output, expected));
  });
}

TEST(Rescale, HasItsHistogramTakenInTheSectionThatMakesTheVolume) {
  Pipeline pipeline = make_pipeline({step_text("tomopy.recon.algorithm.recon", "algorithm: gridrec"),
                                     step_text(our_rescale, "low: 2, high: 97")});
  apply_save_flags(pipeline, true, std::nullopt);
  const Plan plan = make_plan(pipeline, ArrayScan(masked_phantom()).layout(), {});
  ASSERT_EQ(plan.sections.size(), 2);
  EXPECT_EQ(plan.sections[0].steps, (Range{0, 2}));
  EXPECT_EQ(plan.sections[0].handoff, Handoff::saved_result);
  EXPECT_EQ(pipeline.steps[1].arguments.size(), 2);
  EXPECT_FALSE(pipeline.steps[1].saved_as);
  EXPECT_TRUE(pipeline.steps[2].saved_as);
}

TEST(Rescale, NeedsNoHistogramWithLimitsAndRefusesWhatRunsBackwards) {
  const Pipeline pipeline = make_pipeline({step_text(our_rescale, "limits: [0, 1], low: 0.1, high: 90")});
  EXPECT_EQ(pipeline.steps.size(), 1);
  EXPECT_THAT(pipeline.warnings, ElementsAre(HasSubstr("'high' has no effect, since 'limits' is given")));
  EXPECT_THAT(error_of([] { make_pipeline({step_text(our_rescale, "limits: [1, 0]")}); }),
              HasSubstr("in that order"));
  EXPECT_THAT(error_of([] { make_pipeline({step_text(our_rescale, "low: 60, high: 40")}); }),
              HasSubstr("rescale: 'high' is 40"));
}

TEST(BinaryThresholding, MarksWhatIsStrictlyAboveOrTheRest) {
  const Array input = Array::random({2, 2, 37}, DType::u16, 0, 9, 1);
  for (const bool foreground : {true, false}) {
    const Array expected(input.shape(), DType::u8,
                         [&](auto... at) { return (input(at...) > 4) == foreground; });
    on_every_isa([&] {
      const std::string parameters = foreground ? "val_intensity: 4" : "val_intensity: 4, foreground: false";
      EXPECT_TRUE(same_bits(run_step(thresholding, parameters, input).volumes.back(), expected));
    });
  }
}

/// By trying each cut of the sorted values, once they are moved to the centres of their bins.
double plain_otsu(const Array& input) {
  std::vector<double> values = sorted_voxels(input);
  if (input.volume.dtype == DType::f32) {
    const double low = values.front();
    const double width = (values.back() - low) / 256;
    for (double& value : values)
      value = low + (std::min(std::floor((value - low) / width), 255.0) + 0.5) * width;
  }
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  std::pair best{0.0, values.front()};
  double sum = 0;
  for (std::size_t cut = 1; cut < values.size(); ++cut) {
    sum += values[cut - 1];
    const auto below = static_cast<double>(cut);
    const auto above = static_cast<double>(values.size() - cut);
    const double variance = below * above * std::pow(sum / below - (total - sum) / above, 2);
    if (values[cut] > values[cut - 1] && variance > best.first) best = {variance, values[cut - 1]};
  }
  return best.second;
}

TEST(BinaryThresholding, TakesOtsusThresholdFromTheWholeVolume) {
  const Array noise = Array::random({6, 5, 40}, DType::f32, 0, 1, 3);
  for (const auto& [dtype, factor] :
       {std::pair{DType::f32, -0.3}, {DType::u8, 30.0}, {DType::u16, 9000.0}, {DType::u32, 500.0}}) {
    // Each slice would have another threshold.
    const Array input(noise.shape(), dtype, [&, scale = factor](std::size_t a, std::size_t y, std::size_t x) {
      return scale * (1 + noise(a, y, x) * static_cast<double>(a + 1));
    });
    const double threshold = plain_otsu(input);
    const PlainOutcome outcome = run_step(thresholding, "otsu: true", input);
    EXPECT_NEAR(outcome.side_outputs.at(1).at("threshold").real(), threshold, 1e-9);
    EXPECT_TRUE(same_bits(outcome.volumes.back(), Array(input.shape(), DType::u8, [&](auto... at) {
                            return input(at...) > threshold;
                          })));
  }
  const Array constant({2, 2, 2}, DType::f32, [](auto...) { return 2.5; });
  EXPECT_EQ(run_step(thresholding, "otsu: true", constant).side_outputs.at(1).at("threshold").real(), 2.5);
}

TEST(BinaryThresholding, KeepsItsOwnWordsInThePipelinesCopy) {
  EXPECT_THAT(make_pipeline({step_text(thresholding, "otsu: true, val_intensity: 0.1")}).warnings, IsEmpty());
  const Pipeline pipeline = make_pipeline({step_text(thresholding, "otsu: true, val_intensity: 0.5")});
  EXPECT_THAT(pipeline.warnings,
              ElementsAre(HasSubstr("'val_intensity' has no effect, since 'otsu' is true")));
  EXPECT_THAT(pipeline_to_yaml(pipeline),
              AllOf(HasSubstr("val_intensity: 0.5\n    otsu: true"), ::testing::Not(HasSubstr("find_otsu"))));
}

}  // namespace
}  // namespace sinoflow::testing
