#include <random>

#include "tests/methods/every_isa.hpp"
#include "tests/methods/recon/backend_rig.hpp"
#include "tests/methods/recon/ellipse_phantom.hpp"

namespace sinoflow::testing {
namespace {

IterativeProblem fourier_problem(const std::vector<double>& angles, std::size_t columns, double centre,
                                 std::size_t side) {
  const std::size_t axis = side / 2;
  IterativeProblem problem{.angles = angles,
                           .padding = {.length = columns},
                           .centre = centre,
                           .grid = {side, side, static_cast<double>(axis), static_cast<double>(axis)}};
  problem.fourier = fourier_projectors(problem, [](double) { return 1; });
  return problem;
}

double inner_product(const Array& a, const Array& b) {
  double sum = 0;
  const Shape& shape = a.shape();
  for (std::size_t n = 0; n < shape.voxels(); ++n) {
    const std::size_t line = n / shape.columns;
    sum += a(line / shape.rows, line % shape.rows, n % shape.columns) *
           b(line / shape.rows, line % shape.rows, n % shape.columns);
  }
  return sum;
}

// The window alone would leave a difference of 1e-3.
TEST(FourierProjectors, AreEachOthersTransposeForAnyShapeAndAngles) {
  std::mt19937 random(1);
  for (unsigned round = 0; round < 12; ++round) {
    const std::size_t views = 1 + random() % 50;
    const std::size_t columns = 1 + random() % (round % 3 == 0 ? 9 : 150);
    const std::size_t side = 1 + random() % (round % 4 == 0 ? 9 : 200);
    const std::size_t slices = 1 + round % 4;
    const IterativeProblem problem =
        fourier_problem(awkward_angles(views), columns, 0.37 * static_cast<double>(columns), side);
    const Array images = Array::random({side, slices, side}, DType::f32, -1, 1, round);
    const Array sinograms = Array::random({views, slices, columns}, DType::f32, -1, 1, round + 100);
    on_every_isa([&] {
      BackendRig rig(problem, slices, 2);
      const Array projected = rig.project(images, problem.all_lines());
      const double usual_size = std::sqrt(inner_product(projected, projected) / 3);
      EXPECT_NEAR(inner_product(projected, sinograms),
                  inner_product(images, rig.backproject(sinograms, problem.all_lines())), 3e-5 * usual_size)
          << views << " x " << columns << " and " << side;
    });
  }
}

TEST(FourierProjectors, CastTheShadowsOfBlobsAsCalculusDoes) {
  constexpr double width = 3;
  constexpr double centre = 55.3;
  const std::vector<double> angles = awkward_angles(37);
  const auto bell = [](double distance) { return std::exp(-distance * distance / (width * width)); };
  // The second leaves the view.
  for (const auto& [x, y] : {std::pair{3.0, -7.0}, std::pair{-55.0, 48.0}}) {
    const Array blob({150, 1, 150}, DType::f32, [&, x = x, y = y](double i, auto, double j) {
      return bell(i - 75 + y) * bell(j - 75 - x);
    });
    const Array shadow({angles.size(), 1, 120}, DType::f32, [&, x = x, y = y](auto a, auto, double t) {
      return width * std::sqrt(std::numbers::pi) *
             bell(t - centre - x * std::cos(angles[a]) - y * std::sin(angles[a]));
    });
    const IterativeProblem problem = fourier_problem(angles, 120, centre, 150);
    on_every_isa([&] {
      EXPECT_LT(relative_error(BackendRig(problem, 1, 1).project(blob, problem.all_lines()), shadow), 3e-3);
    });
  }
}

TEST(FourierProjectors, GiveTheLineIntegralsOfEllipses) {
  const Phantom phantom({{1, 50, 31, 2, 0, 20}, {-0.5, 9, 17, 20, 7, 0}}, 1);
  const std::vector<double> angles = awkward_angles(23);
  const std::vector<double> means = phantom.slice(160, 80);
  const Array image({160, 1, 160}, DType::f32, [&](auto i, auto, auto j) { return means[i * 160 + j]; });
  const IterativeProblem problem = fourier_problem(angles, 128, 61.7, 160);
  EXPECT_LT(relative_error(BackendRig(problem, 1, 1).project(image, problem.all_lines()),
                           phantom.sinograms(angles, 128, {61.7})),
            5e-3);
}

TEST(FourierProjectors, GiveASliceTheSameBitsAloneAndInAnyLane) {
  const IterativeProblem problem = fourier_problem(awkward_angles(41), 141, 47.7, 170);
  for (const std::size_t slices : {2, 3, 4}) {
    const Array images = Array::random({170, slices, 170}, DType::f32, -1, 1, 4);
    on_every_isa([&] {
      EXPECT_TRUE(
          same_bits(last_slice_of(BackendRig(problem, slices, 3).project(images, problem.all_lines())),
                    BackendRig(problem, 1, 1).project(last_slice_of(images), problem.all_lines())));
    });
  }
}

}  // namespace
}  // namespace sinoflow::testing
