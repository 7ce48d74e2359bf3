#include <cmath>
#include <numbers>

#include "tests/methods/every_isa.hpp"
#include "tests/methods/recon/backend_rig.hpp"
#include "tests/methods/recon/plain_projectors.hpp"
#include "tests/methods/recon/recon_reference.hpp"
#include "tests/support/expect_error.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

IterativeProblem problem_of(const PlainProjectors& plain) {
  return {.angles = plain.angles,
          .padding = {.length = static_cast<std::size_t>(plain.bins)},
          .centre = plain.centre,
          .grid = {static_cast<std::size_t>(plain.rows), static_cast<std::size_t>(plain.columns),
                   PlainProjectors::axis(plain.rows), PlainProjectors::axis(plain.columns)}};
}

// Each way, there are several bands and several strips.
TEST(Projectors, FollowTheirFormulasOnOblongGridsAndSubsets) {
  for (const PlainProjectors& all : {PlainProjectors{awkward_angles(19), 170, 80.3, 67, 141},
                                     PlainProjectors{awkward_angles(19), 90, 60, 133, 5}}) {
    const Range subset{3, 17};
    PlainProjectors plain = all;
    plain.angles.assign(all.angles.begin() + 3, all.angles.begin() + 17);
    const IterativeProblem problem = problem_of(all);
    const Array image = Array::random({problem.grid.rows, 1, problem.grid.columns}, DType::f32, -1, 1, 1);
    const Array sinogram = Array::random({subset.size(), 1, problem.padding.length}, DType::f32, -1, 1, 2);
    const PlainPlane projected = plain.project(plane_of(image, 0));
    const PlainPlane backprojected = plain.backproject(plane_of(sinogram, 0));
    on_every_isa([&] {
      BackendRig rig(problem, 1, 1);
      EXPECT_LT(plane_error(plane_of(rig.project(image, subset), 0), projected), 5e-5);
      EXPECT_LT(plane_error(plane_of(rig.backproject(sinogram, subset), 0), backprojected), 5e-5);
    });
  }
}

TEST(Projectors, GiveASliceTheSameBitsAloneAndInAnyLane) {
  const IterativeProblem problem = problem_of({awkward_angles(41), 101, 47.7, 66, 70});
  const Range lines = problem.all_lines();
  for (const std::size_t slices : {3, 7, 16}) {
    const Array images = Array::random({66, slices, 70}, DType::f32, -1, 1, 4);
    const Array sinograms = Array::random({41, slices, 101}, DType::f32, -1, 1, 5);
    on_every_isa([&] {
      BackendRig alone(problem, 1, 1);
      BackendRig together(problem, slices, 3);
      EXPECT_TRUE(same_bits(last_slice_of(together.project(images, lines)),
                            alone.project(last_slice_of(images), lines)));
      EXPECT_TRUE(same_bits(last_slice_of(together.backproject(sinograms, lines)),
                            alone.backproject(last_slice_of(sinograms), lines)));
    });
  }
}

TEST(Projectors, CastTheShadowOfABlobAsCalculusDoes) {
  constexpr double width = 5;
  const PlainProjectors plain{awkward_angles(9), 64, 30.25, 64, 64};
  const auto bell = [](double distance) { return std::exp(-distance * distance / (width * width)); };
  const Array blob({64, 1, 64}, DType::f32,
                   [&](double i, auto, double j) { return bell(i - 31.5 + 7) * bell(j - 31.5 - 3); });
  const Array shadow({9, 1, 64}, DType::f32, [&](auto a, auto, double t) {
    return width * std::sqrt(std::numbers::pi) *
           bell(t - 30.25 - 3 * std::cos(plain.angles[a]) - 7 * std::sin(plain.angles[a]));
  });
  EXPECT_LT(relative_error(BackendRig(problem_of(plain), 1, 1).project(blob, {0, 9}), shadow), 0.01);
}

MethodName tomobar_solver(const char* name) { return {"httomolibgpu.recon.algorithm", name}; }

/// The projectors of a subset, with its part of the sinogram.
struct PlainSubset {
  PlainSubset(const Array& input, PlainProjectors geometry, const std::vector<std::size_t>& projections = {})
      : projectors(std::move(geometry)) {
    const std::size_t lines = projections.empty() ? input.shape().angles : projections.size();
    const int columns = static_cast<int>(input.shape().columns);
    const int pad = (projectors.bins - columns) / 2;
    measured.resize(lines * projectors.bins);
    for (std::size_t line = 0; line < lines; ++line) {
      const std::size_t a = projections.empty() ? line : projections[line];
      projectors.angles.push_back(input.volume.angles[a]);
      for (int t = 0; t < projectors.bins; ++t) {
        measured[line * projectors.bins + t] =
            input(a, input.shape().rows - 1, std::clamp(t - pad, 0, columns - 1));
      }
    }
    lengths = projectors.project(projectors.flat_image(1));
    trust = lengths.apply([](double length) { return std::min(length * length, 1.0); });
    rays = projectors.backproject(PlainPlane(1, measured.size()));
  }

  static PlainPlane inverse(const PlainPlane& plane) {
    return plane.apply([](double value) { return value == 0 ? 0 : 1 / value; });
  }

  PlainPlane sirt_step(const PlainPlane& image) const {
    return inverse(rays) *
           projectors.backproject(trust * inverse(lengths) * (measured - projectors.project(image)));
  }

  PlainPlane mlem_step(const PlainPlane& image) const {
    return image * inverse(rays) *
           projectors.backproject(trust * (measured * inverse(projectors.project(image)) - 1.0));
  }

  PlainProjectors projectors;
  PlainPlane measured, lengths, trust, rays;
};

PlainPlane clipped_if(bool is_on, const PlainPlane& image) {
  if (!is_on) return image;
  return image.apply([](double value) { return std::max(value, 0.0); });
}

PlainPlane plain_sirt(const PlainSubset& all, double start, bool nonnegativity) {
  PlainPlane image = all.projectors.flat_image(start);
  for (int n = 0; n < 3; ++n) image = clipped_if(nonnegativity, image + all.sirt_step(image));
  return image;
}

PlainPlane plain_cgls(const PlainSubset& all, bool nonnegativity) {
  PlainPlane image = all.projectors.flat_image(0);
  PlainPlane residual = all.measured;
  PlainPlane direction = all.projectors.backproject(residual);
  double norm = (direction * direction).sum();
  for (int n = 0; n < 3; ++n) {
    const PlainPlane projected = all.projectors.project(direction);
    const double step = norm / (projected * projected).sum();
    image = clipped_if(nonnegativity, image + step * direction);
    residual -= step * projected;
    const PlainPlane gradient = all.projectors.backproject(residual);
    direction = gradient + (gradient * gradient).sum() / norm * direction;
    norm = (gradient * gradient).sum();
  }
  return image;
}

/// Of the last slice.
double solver_error(const MethodName& name, const Arguments& arguments, const Array& input,
                    const PlainPlane& expected) {
  return plane_error(plane_of(run_method(name, arguments, input).output, input.shape().rows - 1), expected);
}

TEST(TomobarSolvers, FollowTheirFormulas) {
  const Array input = noise_at_awkward_angles({11, 3, 21}, 6);
  const PlainSubset all(input, {{}, 21, 9.25, 18, 18});
  const PlainPlane mask = plane_of(
      {{18, 1, 18}, DType::f32, [kept = plain_mask(18, 0.95)](int i, auto, int j) { return kept(i, j); }}, 0);
  for (const bool clips : {true, false}) {
    const Arguments arguments{
        {"center", 9.25}, {"recon_size", 18}, {"iterations", 3}, {"nonnegativity", clips}};
    EXPECT_LT(
        solver_error(tomobar_solver("SIRT3d_tomobar"), arguments, input, mask * plain_sirt(all, 1, clips)),
        1e-4);
    EXPECT_LT(solver_error(tomobar_solver("SIRT"), arguments, input, plain_sirt(all, 0, clips)), 1e-4);
    EXPECT_LT(solver_error(tomobar_solver("CGLS3d_tomobar"), arguments, input, mask * plain_cgls(all, clips)),
              1e-4);
    EXPECT_LT(solver_error(tomobar_solver("CGLS"), arguments, input, plain_cgls(all, clips)), 1e-4);
  }
}

TEST(TomobarSolvers, CutTheSliceOutOfAPaddedGridUnmasked) {
  const Array transmission = Array::random({9, 1, 15}, DType::f32, 0.1, 1, 7);
  const Array integrals(transmission.shape(), DType::f32,
                        [&](auto... index) { return -std::log(transmission(index...)); });
  const PlainPlane grid = plain_cgls(PlainSubset(integrals, {{}, 21, 10, 21, 21}), true);
  const PlainPlane middle = grid[std::gslice(4 * 21 + 4, {12, 12}, {21, 1})];
  const MethodName name = tomobar_solver("CGLS3d_tomobar");
  EXPECT_LT(solver_error(name, {{"detector_pad", 3}, {"recon_size", 12}, {"iterations", 3}, {"neglog", true}},
                         transmission, middle),
            1e-4);
  EXPECT_THAT(error_of([&] {
                run_method(name, {{"detector_pad", 3}, {"recon_size", 22}}, integrals);
              }),
              HasSubstr("Use at most 21, or a 'detector_pad' of at least 4"));
}

TEST(TomobarSolvers, LeaveAnEmptySliceEmpty) {
  const Array empty({8, 1, 8}, DType::f32, [](auto...) { return 0.0; });
  EXPECT_TRUE(same_bits(run_method(tomobar_solver("CGLS"), {}, empty).output, empty));
}

TEST(TomopySolvers, FollowTheirFormulas) {
  const Array input = Array::random({7, 2, 20}, DType::f32, 1, 2, 8);
  const PlainProjectors geometry{{}, 20, 9.2, 13, 24};
  const PlainSubset all(input, geometry);
  const std::vector<PlainSubset> thirds{
      {input, geometry, {6, 0, 3}}, {input, geometry, {1, 4}}, {input, geometry, {5, 2}}};
  const auto solved = [&](const std::vector<PlainSubset>& subsets, bool multiplies) {
    PlainPlane image = geometry.flat_image(1e-6);
    for (int n = 0; n < 2; ++n) {
      for (const PlainSubset& subset : subsets) {
        image += multiplies ? subset.mlem_step(image) : PlainPlane(subset.sirt_step(image) / 0.94);
      }
    }
    return image;
  };
  Arguments arguments{{"center", 9.7}, {"num_gridx", 13}, {"num_gridy", 24}};
  const auto error_with = [&](const char* algorithm, const PlainPlane& expected) {
    arguments["algorithm"] = algorithm;
    return solver_error(tomopy_recon, arguments, input, expected);
  };
  EXPECT_LT(error_with("fbp", all.projectors.backproject(all.measured)), 1e-5);
  arguments["num_iter"] = 2;
  EXPECT_LT(error_with("sirt", solved({all}, false)), 1e-4);
  EXPECT_LT(error_with("mlem", solved({all}, true)), 1e-4);
  arguments["num_block"] = 3;
  arguments["ind_block"] = Value::List{6, 0, 3, 1, 4, 5, 2};
  EXPECT_LT(error_with("bart", solved(thirds, false)), 1e-4);
  EXPECT_LT(error_with("osem", solved(thirds, true)), 1e-4);
}

TEST(TomopySolvers, GiveOneAnswerWhateverTheBlocksAndWorkers) {
  const Array input = Array::random({13, 9, 19}, DType::f32, 0, 2, 9);
  for (const char* algorithm : {"bart", "osem"}) {
    const Arguments arguments{{"algorithm", algorithm}, {"num_block", 4}};
    on_every_isa([&] {
      EXPECT_TRUE(same_bits(run_method(tomopy_recon, arguments, input, {.batch = 1}).output,
                            run_method(tomopy_recon, arguments, input, {.workers = 3}).output));
    });
  }
}

// The last ray passes a thousandth of a voxel inside what the corner voxel reaches.
TEST(TomopySolvers, MakeNoHotVoxelOfARayThatGrazesACorner) {
  Array input({1, 1, 9}, DType::f32, [](auto...) { return 1.0; });
  input.volume.angles = std::vector{std::numbers::pi / 4};
  const double last_ray = 4 * std::numbers::sqrt2 / 2 - 1e-3;
  for (const char* algorithm : {"sirt", "mlem"}) {
    const Arguments arguments{
        {"algorithm", algorithm}, {"center", 8.5 - last_ray}, {"num_gridx", 4}, {"num_gridy", 4}};
    EXPECT_LT(plane_of(run_method(tomopy_recon, arguments, input).output, 0).max(), 1) << algorithm;
  }
}

TEST(TomopySolvers, RefuseWhatTheyCannotHonourByName) {
  const Array input = Array::random({3, 1, 8}, DType::f32, 1, 2, 10);
  const auto refusal = [&](const char* algorithm, Arguments arguments) {
    arguments["algorithm"] = algorithm;
    return error_of([&] { run_method(tomopy_recon, arguments, input); });
  };
  EXPECT_THAT(refusal("tv", {}), HasSubstr("The nearest is FISTA3d_tomobar"));
  EXPECT_THAT(refusal("sitr", {}), HasSubstr("Did you mean 'sirt'?"));
  EXPECT_THAT(refusal("sirt", {{"accelerated", true}}),
              HasSubstr("'accelerated' is true, which is not supported"));
  EXPECT_THAT(refusal("sirt", {{"filter_name", "shepp"}}),
              HasSubstr("'filter_name' is not a parameter of sirt"));
  EXPECT_THAT(refusal("mlem", {{"num_block", 1}}), HasSubstr("make 'algorithm' bart or osem"));
  EXPECT_THAT(refusal("osem", {{"ind_block", Value::List{0, 1}}}), HasSubstr("the scan has 3 projections"));
  EXPECT_THAT(refusal("osem", {{"ind_block", Value::List{0, 3, 1}}}), HasSubstr("'ind_block' holds 3"));
  EXPECT_THAT(run_method(tomopy_recon, {{"algorithm", "fbp"}, {"filter_name", "hann"}}, input).warnings,
              Contains(HasSubstr("neither filters nor scales")));
}

}  // namespace
}  // namespace sinoflow::testing
