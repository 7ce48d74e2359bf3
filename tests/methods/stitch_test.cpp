#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/execute/task_runner.hpp"
#include "runtime/plan/planner.hpp"
#include "tests/methods/every_isa.hpp"
#include "tests/support/array_storage.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/method_rig.hpp"
#include "tests/support/pipeline_text.hpp"
#include "tests/support/temporary_folder.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const MethodName padded_stitch{"httomolibgpu.misc.morph", "sino_360_to_180"};
const MethodName tomopy_stitch{"tomopy.misc.morph", "sino_360_to_180"};
const MethodName gpu_blend{"httomolibgpu.misc.blend", "seam_blend_stitched_data"};
const MethodName cpu_blend{"httomolib.misc.blend", "seam_blend_stitched_data"};
const MethodName frame_averaging{"httomolibgpu.misc.morph", "average_projection_frames"};

using Pixels = std::vector<double>;

Pixels pixels_of(const Array& array, std::size_t angle, std::size_t row, Range columns) {
  Pixels pixels;
  for (std::size_t x = columns.begin; x < columns.end; ++x) pixels.push_back(array(angle, row, x));
  return pixels;
}

/// A negative overlap is a gap.
Pixels plain_cross_fade(Pixels left, const Pixels& right, int overlap) {
  for (; overlap < 0; ++overlap) left.push_back(left.back());
  for (int j = 0; j < overlap; ++j) {
    double& value = left[left.size() - overlap + j];
    if (overlap > 1) value += (right[j] - value) * j / (overlap - 1);
  }
  left.insert(left.end(), right.begin() + overlap, right.end());
  return left;
}

/// Integers must be exact.
void expect_lines(const Array& got, Shape shape, FunctionRef<Pixels(std::size_t, std::size_t)> line) {
  ASSERT_EQ(got.shape(), shape);
  const bool is_integer = got.volume.dtype == DType::u16;
  for (std::size_t angle = 0; angle < shape.angles; ++angle) {
    for (std::size_t row = 0; row < shape.rows; ++row) {
      const Pixels expected = line(angle, row);
      ASSERT_EQ(expected.size(), shape.columns);
      for (std::size_t x = 0; x < shape.columns; ++x)
        ASSERT_NEAR(got(angle, row, x), is_integer ? std::floor(expected[x]) : expected[x], 0.01)
            << "column " << x;
    }
  }
}

void expect_half_turns_joined(const Array& input, const Array& got, bool is_right, int overlap, int margin) {
  const Shape shape = input.shape();
  const std::size_t half = shape.angles / 2;
  EXPECT_EQ(got.volume.dtype, input.volume.dtype);
  EXPECT_EQ(got.volume.angles, Angles({input.volume.angles.begin(), input.volume.angles.begin() + half}));
  const std::size_t columns = 2 * (shape.columns + margin) - overlap;
  expect_lines(got, {half, shape.rows, columns}, [&](std::size_t angle, std::size_t row) {
    const Pixels first = pixels_of(input, angle, row, {0, shape.columns});
    Pixels second = pixels_of(input, half + angle, row, {0, shape.columns});
    std::ranges::reverse(second);
    Pixels line =
        is_right ? plain_cross_fade(first, second, overlap) : plain_cross_fade(second, first, overlap);
    line.insert(line.begin(), margin, line.front());
    line.insert(line.end(), margin, line.back());
    return line;
  });
}

TEST(Sino360To180, MakesTheOverlapEvenAndPadsOrBridgesAGap) {
  const std::pair<double, int> overlaps[] = {{0, 0},   {1, 2},  {18.5, 18}, {18.6, 20},
                                             {34, 34}, {-1, 0}, {-5, -4}};
  on_every_isa([&] {
    for (const DType dtype : {DType::u16, DType::f32}) {
      const Array input = Array::random({5, 2, 37}, dtype, 0, 65535, 1);
      for (const auto& [given, even] : overlaps) {
        for (const bool is_right : {false, true}) {
          const Arguments arguments{{"overlap", given}, {"side", is_right ? "right" : "left"}};
          expect_half_turns_joined(input, run_method(padded_stitch, arguments, input).output, is_right, even,
                                   std::max(even, 0) / 2);
        }
      }
    }
  });
}

TEST(Sino360To180, OfTomopyDoesNeither) {
  const Array input = Array::random({4, 2, 37}, DType::u16, 0, 65535, 2);
  for (const int overlap : {0, 1, 21, 37}) {
    for (const bool is_right : {false, true}) {
      const Arguments arguments{{"overlap", overlap}, {"rotation", is_right ? "right" : "left"}};
      expect_half_turns_joined(input, run_method(tomopy_stitch, arguments, input).output, is_right, overlap,
                               0);
    }
  }
}

TEST(Sino360To180, RefusesOverlapsThatDoNotFitAndObjectsToAHalfTurn) {
  const Array input = Array::random({40, 1, 37}, DType::f32, 0, 1, 3);
  for (const auto& refused : {std::pair(padded_stitch, 35), std::pair(padded_stitch, -37),
                              std::pair(tomopy_stitch, 38), std::pair(tomopy_stitch, -1)}) {
    EXPECT_THAT(error_of([&] {
                  run_method(refused.first, {{"overlap", refused.second}}, input);
                }),
                HasSubstr("does not fit in 37 columns"));
  }
  EXPECT_THAT(run_method(padded_stitch, {}, input).objection, HasSubstr("differ by 90.0"));
}

TEST(SeamBlend, CrossFadesAtAColumnOfTheFullDetector) {
  Array input = Array::random({3, 2, 41}, DType::u16, 0, 65535, 4);
  input.volume.origin.column = 5;
  const auto expect_blend = [&](const Array& got, std::size_t seam, int overlap, DType dtype) {
    EXPECT_EQ(got.volume.dtype, dtype);
    expect_lines(got, {3, 2, 41 - static_cast<std::size_t>(overlap)},
                 [&](std::size_t angle, std::size_t row) {
                   return plain_cross_fade(pixels_of(input, angle, row, {0, seam}),
                                           pixels_of(input, angle, row, {seam, 41}), overlap);
                 });
  };
  for (const auto& [seam, overlap] :
       {std::pair(20, 19), std::pair(9, 9), std::pair(32, 9), std::pair(41, 0)}) {
    expect_blend(run_method(gpu_blend, {{"seam_index", seam + 5}, {"overlap", overlap}}, input).output, seam,
                 overlap, DType::u16);
  }
  expect_blend(run_method(cpu_blend, {{"blending_width", 4}}, input).output, 15, 8, DType::f32);
  expect_blend(run_method(cpu_blend, {{"overlap", 7}}, input).output, 15, 7, DType::f32);
  EXPECT_THROW(make_method(cpu_blend, {{"overlap", 8}, {"blending_width", 4}}), Error);
  for (const int seam : {2, 13, 38}) {
    EXPECT_THAT(error_of([&] {
                  run_method(gpu_blend, {{"seam_index", seam}, {"overlap", 9}}, input);
                }),
                HasSubstr("have columns 5 to 45"));
  }
}

TEST(AverageProjectionFrames, AveragesRunsOfFramesAndOfAngles) {
  for (const DType dtype : {DType::u16, DType::f32}) {
    const Array input = Array::random({8, 2, 530}, dtype, 0, 65535, 5);
    const Array got = run_method(frame_averaging, {{"projection_averaging_factor", 3}}, input).output;
    expect_lines(got, {3, 2, 530}, [&](std::size_t angle, std::size_t row) {
      const Range frames{3 * angle, std::min<std::size_t>(3 * angle + 3, 8)};
      Pixels line(530);
      for (std::size_t x = 0; x < line.size(); ++x) {
        for (std::size_t frame = frames.begin; frame < frames.end; ++frame) line[x] += input(frame, row, x);
        line[x] /= static_cast<double>(frames.size());
      }
      return line;
    });
    EXPECT_DOUBLE_EQ(got.volume.angles[1], std::numbers::pi * 4 / 8);
    EXPECT_DOUBLE_EQ(got.volume.angles[2], std::numbers::pi * 6.5 / 8);
  }
}

TEST(AverageProjectionFrames, FollowsAnglesThatWrapRound) {
  constexpr double turn = 2 * std::numbers::pi;
  Array input = Array::random({4, 1, 5}, DType::f32, 0, 1, 5);
  input.volume.angles = std::vector<double>{turn - 0.1, 0.1, 0.3, 0.5};
  const Angles angles = run_method(frame_averaging, {}, input).output.volume.angles;
  EXPECT_DOUBLE_EQ(angles[0], turn);
  EXPECT_DOUBLE_EQ(angles[1], 0.4);
}

class StitchingPipeline : public ::testing::Test {
 protected:
  static constexpr std::size_t columns = 48;
  /// Centres and radii, in pixels from the axis. They reach past one edge of the detector or the other.
  static constexpr double discs[3][3] = {{2, -3, 31}, {-16, 9, 7}, {8, 14, 10}};

  static Array full_turn(double axis) {
    std::vector<double> angles(121);
    for (std::size_t a = 0; a < angles.size(); ++a)
      angles[a] = std::numbers::pi * static_cast<double>(a) / 60;
    Array scan({angles.size(), 1, columns}, DType::f32,
               [&](std::size_t angle, std::size_t, std::size_t column) {
                 double path = 0;
                 for (const auto& [x, y, radius] : discs) {
                   const double off = static_cast<double>(column) - axis - x * std::cos(angles[angle]) +
                                      y * std::sin(angles[angle]);
                   path += 2 * std::sqrt(std::max(0.0, radius * radius - off * off));
                 }
                 return path;
               });
    scan.volume.angles = angles;
    return scan;
  }

  static std::string step(const MethodName& name, const std::string& parameters = {}) {
    return step_text(name.module + "." + name.method, parameters, saved);
  }

  /// Returns the last step's result.
  const Array& run(const std::vector<std::string>& steps, const Array& data = full_turn(9.5)) {
    const ArrayScan scan(data);
    const Pipeline pipeline = make_pipeline(steps);
    const Plan plan = make_plan(pipeline, scan.layout(), {.max_memory = 1_GiB, .threads = 2});
    warnings = pipeline.warnings;
    warnings.insert(warnings.end(), plan.warnings.begin(), plan.warnings.end());
    MemoryBudget budget(1_GiB);
    RunObserver observer;
    RunRecord record;
    TaskRunner(plan, scan, storage.parts(), budget, observer, record).run();
    return storage.results.at(pipeline.steps.back().saved_as.value());
  }

  std::string refusal(const std::vector<std::string>& steps, const Array& data = full_turn(9.5)) {
    return error_of([&] { run(steps, data); });
  }

  const std::string finder =
      step_text("httomolibgpu.recon.rotation.find_center_360", "",
                "id: centering, side_outputs: {cor: centre_of_rotation, overlap: overlap, side: side}");
  ArrayStorage storage;
  std::vector<std::string> warnings;
};

TEST_F(StitchingPipeline, ReconstructsAFullTurnWithTheAxisNearEitherEdge) {
  const std::string reconstruction =
      step_text("httomolibgpu.recon.algorithm.LPRec3d_tomobar", "filter_freq_cutoff: 0.3927");
  // The same discs in the middle of a detector of twice the width.
  const Array whole_view = [&] {
    const Array left = full_turn(columns - 0.5);
    const Array right = full_turn(-0.5);
    return Array({60, 1, 2 * columns}, DType::f32, [&](std::size_t angle, std::size_t row, std::size_t x) {
      return x < columns ? left(angle, row, x) : right(angle, row, x - columns);
    });
  }();
  const Array expected = run(
      {step_text("httomolibgpu.recon.algorithm.LPRec3d_tomobar", "filter_freq_cutoff: 0.3927, center: 48")},
      whole_view);
  for (const double axis : {9.5, 39.5}) {
    EXPECT_LT(relative_error(run({finder, step(padded_stitch), reconstruction}, full_turn(axis)), expected),
              1e-4)
        << axis;
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("find_center_360 comes first")));
  }
}

TEST_F(StitchingPipeline, TheOldNameOfTheSideOutranksTheUsualReferenceAndGetsAdvice) {
  const Array expected = run({step(padded_stitch, "overlap: 20, side: right")});
  EXPECT_THAT(warnings, IsEmpty());
  EXPECT_TRUE(same_bits(run({finder, step(padded_stitch, "rotation: right")}), expected));
  EXPECT_THAT(warnings, ::testing::Contains(AllOf(HasSubstr("old name of 'side'"), HasSubstr("centre"))));
  EXPECT_THAT(refusal({step(padded_stitch, "rotation: left, side: left")}), HasSubstr("given too"));
}

TEST_F(StitchingPipeline, AReferenceThatWouldSetTheShapeIsRefused) {
  for (const char* parameters : {"", "overlap: '${{centering.side_outputs.overlap}}'"}) {
    EXPECT_THAT(refusal({finder, step(tomopy_stitch, parameters)}),
                AllOf(HasSubstr("needed before the run"), HasSubstr("httomolibgpu.misc.morph")));
  }
  // Two bright pixels, for which the correlation wraps round to an axis at -3.
  const Array two_pixels({2, 1, columns}, DType::f32, [](std::size_t angle, std::size_t, std::size_t x) {
    return x == 20 + 2 * angle ? 1 : 0;
  });
  const std::string negative = step_text("tomopy.recon.rotation.find_center_pc", "rotc_guess: 0.5",
                                         "id: axis, side_outputs: {cor: cor}");
  EXPECT_THAT(refusal({negative, step(padded_stitch, "overlap: '${{axis.side_outputs.cor}}'")}, two_pixels),
              AllOf(HasSubstr("with 'overlap: -3"), HasSubstr("not the 1 x 1 x 96 that was planned")));
  EXPECT_THAT(storage.results, IsEmpty());
}

TEST_F(StitchingPipeline, RefusesStepsInTheWrongOrder) {
  EXPECT_THAT(refusal({step(cpu_blend), step({"httomolibgpu.prep.normalize", "dark_flat_field_correction"})}),
              HasSubstr("seam_blend_stitched_data comes before dark_flat_field_correction"));
  EXPECT_THAT(refusal({step({"httomolibgpu.recon.algorithm", "FBP3d_tomobar"}), step(frame_averaging)}),
              HasSubstr("it needs projections"));
}

TEST_F(StitchingPipeline, AFileReplacesBothParametersOfTheSeam) {
  const TemporaryFolder folder;
  const auto from_file = [&](const std::string& text) {
    return step(cpu_blend, "seam_index: 30, blending_width: 1, path_to_stiched_params_file: " +
                               Value(folder.write("seam.txt", text).string()).to_yaml());
  };
  const Array expected = run({step(cpu_blend, "seam_index: 24, blending_width: 3")});
  EXPECT_TRUE(same_bits(run({from_file("camera 2\r\n\nblending_width 3")}), expected));
  EXPECT_THAT(refusal({from_file("seam_index 20\nblending_width 2.5\n")}), HasSubstr("line 2 is not"));
  EXPECT_THAT(refusal({from_file("seam 20\n")}), HasSubstr("neither parameter"));
  EXPECT_THAT(refusal({step(cpu_blend, "path_to_stiched_params_file: absent.txt")}),
              HasSubstr("No such file"));
}

}  // namespace
}  // namespace sinoflow::testing
