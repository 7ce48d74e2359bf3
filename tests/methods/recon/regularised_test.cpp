// FISTA, ADMM and OSEM against their formulas in plain loops.
#include <gmock/gmock.h>

#include "tests/methods/recon/plain_projectors.hpp"
#include "tests/methods/recon/recon_reference.hpp"
#include "tests/methods/variation_reference.hpp"
#include "tests/support/expect_error.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::HasSubstr;

MethodName tomobar_method(const std::string& algorithm) {
  return {"httomolibgpu.recon.algorithm", algorithm + "3d_tomobar"};
}

constexpr std::size_t slab_subsets = 2;
constexpr int slab_iterations = 3;
constexpr int smoothing_iterations = 3;
constexpr double slab_centre = 2.75;

/// The slices of a slab and its halo, one after the other.
class PlainSlab {
 public:
  PlainSlab(const Array& input, Range slab, int pad, const Arguments& arguments)
      : side_(input.shape().columns + std::size_t{2} * pad), arguments_(arguments) {
    const Shape& shape = input.shape();
    for (std::size_t row = slab.begin; row < slab.end + 8; ++row)
      rows_.push_back(std::clamp<std::size_t>(row, 4, shape.rows + 3) - 4);
    for (std::size_t subset = 0; subset < slab_subsets; ++subset) {
      const auto side = static_cast<int>(side_);
      PlainProjectors projectors{.bins = side, .centre = slab_centre + pad, .rows = side, .columns = side};
      std::vector<double> measured;
      for (std::size_t angle = subset; angle < shape.angles; angle += slab_subsets)
        projectors.angles.push_back(input.volume.angles[angle]);
      for (const std::size_t row : rows_) {
        for (std::size_t angle = subset; angle < shape.angles; angle += slab_subsets) {
          for (int t = 0; t < side; ++t)
            measured.push_back(input(angle, row, std::clamp(t - pad, 0, side - 2 * pad - 1)));
        }
      }
      subsets_.push_back({projectors, {measured.data(), measured.size()}});
    }
  }

  PlainPlane fista() const {
    const double lipschitz = largest_eigenvalue();
    PlainPlane f = flat(0);
    PlainPlane y = f;
    double t = 1;
    for (std::size_t step = 0; step < slab_iterations * slab_subsets; ++step) {
      const PlainPlane next = smoothed(clipped(y - gradient(y, step) / lipschitz), 1);
      const double next_t = (1 + std::sqrt(1 + 4 * t * t)) / 2;
      y = next + (t - 1) / next_t * (next - f);
      f = next;
      t = next_t;
    }
    return f;
  }

  PlainPlane admm(const Array& first_images, double rho, double eta) const {
    const double lipschitz = largest_eigenvalue();
    PlainPlane u = flat(0);
    PlainPlane f = u;
    for (std::size_t slice = 0; slice < rows_.size(); ++slice)
      f[image(slice)] = plane_of(first_images, rows_[slice]);
    PlainPlane z = f;
    for (int iteration = 0; iteration < slab_iterations; ++iteration) {
      for (std::size_t subset = 0; subset < slab_subsets; ++subset) {
        const PlainPlane next =
            clipped(z - 0.9 / (lipschitz + rho) * (gradient(z, subset) + rho * (z - f + u)));
        z += (iteration < 2 ? 1 : eta) * (next - z);
        f = smoothed(z + u, rho);
      }
      u += z - f;
    }
    return f;
  }

  PlainPlane osem() const {
    const auto floored = [](const PlainPlane& values) -> PlainPlane {
      return values.apply([](double value) { return std::max(value, 1e-8); });
    };
    PlainPlane f = flat(1);
    const PlainPlane n =
        floored(each_slice(&PlainProjectors::backproject, 0, PlainPlane(1.0, subsets_[0].measured.size())));
    for (std::size_t step = 0; step < slab_iterations * slab_subsets; ++step) {
      const PlainPlane ratios =
          subsets_[step % slab_subsets].measured / floored(each_slice(&PlainProjectors::project, step, f));
      f = smoothed(f * n * each_slice(&PlainProjectors::backproject, step, ratios), 1);
    }
    return f;
  }

  std::slice image(std::size_t slice) const { return {slice * side_ * side_, side_ * side_, 1}; }

 private:
  struct Subset {
    PlainProjectors projectors;
    PlainPlane measured;
  };

  PlainPlane flat(double value) const {
    PlainPlane values(value, rows_.size() * side_ * side_);
    return values;
  }

  PlainPlane each_slice(PlainPlane (PlainProjectors::*projector)(const PlainPlane&) const, std::size_t step,
                        const PlainPlane& planes) const {
    const std::size_t size = planes.size() / rows_.size();
    std::vector<double> all;
    for (std::size_t slice = 0; slice < rows_.size(); ++slice) {
      const PlainPlane one =
          (subsets_[step % slab_subsets].projectors.*projector)(planes[std::slice(slice * size, size, 1)]);
      all.insert(all.end(), std::begin(one), std::end(one));
    }
    return {all.data(), all.size()};
  }

  PlainPlane gradient(const PlainPlane& images, std::size_t step) const {
    return each_slice(
        &PlainProjectors::backproject, step,
        each_slice(&PlainProjectors::project, step, images) - subsets_[step % slab_subsets].measured);
  }

  double largest_eigenvalue() const {
    const PlainProjectors& first = subsets_[0].projectors;
    PlainPlane vector = first.flat_image(1);
    for (int iteration = 0; iteration < 40; ++iteration)
      vector = first.backproject(first.project(vector / vector.max()));
    return vector.max();
  }

  bool is_nonnegative() const { return arguments_.at("nonnegativity").boolean(); }

  PlainPlane clipped(const PlainPlane& values) const {
    if (!is_nonnegative()) return values;
    return values.apply([](double value) { return std::max(value, 0.0); });
  }

  PlainPlane smoothed(const PlainPlane& images, double divisor) const {
    const PlainVariation plain({rows_.size(), side_, side_});
    const std::vector<double> data(std::begin(images), std::end(images));
    const double weight = arguments_.at("regularisation_parameter").real() / divisor;
    const std::vector<double> result =
        arguments_.at("regularisation_type").text() == "ROF_TV"
            ? plain.rof(data, weight, smoothing_iterations, 0.005)
            : plain.primal_dual(data, weight, smoothing_iterations, 12, is_nonnegative());
    return {result.data(), result.size()};
  }

  std::size_t side_;
  const Arguments& arguments_;
  std::vector<std::size_t> rows_;
  std::vector<Subset> subsets_;
};

Arguments on_whole_grid(const Array& input, int pad) {
  return {{"center", slab_centre},
          {"detector_pad", pad},
          {"recon_size", static_cast<int>(input.shape().columns) + 2 * pad}};
}

/// `arguments` hold the regulariser's type and weight, and `nonnegativity`.
void expect_plain_slabs(const std::string& algorithm, const Array& input, int pad, Arguments arguments,
                        const std::function<PlainPlane(const PlainSlab&)>& solve) {
  arguments.merge(on_whole_grid(input, pad));
  arguments.merge(Arguments{{"iterations", slab_iterations},
                            {"subsets_number", static_cast<int>(slab_subsets)},
                            {"regularisation_iterations", smoothing_iterations}});
  const Array got = run_method(tomobar_method(algorithm), arguments, input, {.workers = 2}).output;
  const auto side = static_cast<int>(got.shape().columns);
  PlainPlane mask(1.0, got.shape().angles * got.shape().columns);
  for (int voxel = 0; pad == 0 && voxel < side * side; ++voxel)
    mask[voxel] = plain_mask(side, 0.95)(voxel / side, voxel % side);

  const Range rows{0, input.shape().rows};
  for (std::size_t first = 0; first < rows.end; first += 8) {
    const Range slab = rows.piece(first, 8);
    const PlainSlab plain(input, slab, pad, arguments);
    const PlainPlane expected = solve(plain);
    for (std::size_t row = slab.begin; row < slab.end; ++row)
      EXPECT_LT(plane_error(plane_of(got, row), mask * expected[plain.image(row - first + 4)]), 1e-4)
          << "row " << row;
  }
}

Arguments smoothing(const char* type, double weight, bool is_nonnegative) {
  return {
      {"regularisation_type", type}, {"regularisation_parameter", weight}, {"nonnegativity", is_nonnegative}};
}

TEST(Fista, FollowsItsFormulasSlabBySlab) {
  expect_plain_slabs("FISTA", Array::random({7, 10, 6}, DType::f32, -1, 3, 1), 0,
                     smoothing("PD_TV", 0.02, true), &PlainSlab::fista);
  expect_plain_slabs("FISTA", Array::random({7, 2, 6}, DType::f32, -1, 3, 2), 1,
                     smoothing("ROF_TV", 0.01, false), &PlainSlab::fista);
}

TEST(Admm, FollowsItsFormulasFromEachFirstImage) {
  const Array input = Array::random({7, 2, 6}, DType::f32, -1, 3, 3);
  for (const int pad : {0, 1}) {
    for (const auto& [guess, iterations] :
         {std::pair{"FBP", 0}, std::pair{"CGLS", 15}, std::pair{"SIRT", 150}}) {
      SCOPED_TRACE(std::string(guess) + ", padded by " + std::to_string(pad));
      Arguments guessing = on_whole_grid(input, pad);
      if (iterations > 0) guessing["iterations"] = iterations;
      const Array first = run_method(tomobar_method(guess), guessing, input).output;
      Arguments arguments = smoothing("PD_TV", 0.05, pad > 0);
      arguments.merge(Arguments{{"initialisation", guess}, {"ADMM_rho_const", 2}, {"ADMM_relax_par", 1.5}});
      expect_plain_slabs("ADMM", input, pad, arguments,
                         [&](const PlainSlab& slab) { return slab.admm(first, 2, 1.5); });
    }
  }
}

TEST(Admm, StartsFromNothingWithoutAnInitialisation) {
  Arguments arguments = smoothing("PD_TV", 0.05, false);
  arguments["initialisation"] = Value();
  const Array nothing({6, 2, 6}, DType::f32, [](auto...) { return 0.0; });
  expect_plain_slabs("ADMM", Array::random({7, 2, 6}, DType::f32, -1, 3, 4), 0, arguments,
                     [&](const PlainSlab& slab) { return slab.admm(nothing, 1, 1.7); });
}

TEST(Osem, FollowsItsFormulas) {
  expect_plain_slabs("OSEM", Array::random({7, 3, 6}, DType::f32, 1, 3, 5), 0, smoothing("PD_TV", 0.3, true),
                     &PlainSlab::osem);
}

TEST(RegularisedMethods, RefuseTooManySubsetsAndOtherFidelitiesByName) {
  const Array input = Array::random({7, 1, 6}, DType::f32, 1, 3, 6);
  const auto refusal = [&](const Arguments& arguments) {
    return error_of([&] { run_method(tomobar_method("FISTA"), arguments, input); });
  };
  EXPECT_THAT(refusal({{"subsets_number", 8}}), HasSubstr("is 8, but there are only 7 projections"));
  EXPECT_THAT(refusal({{"data_fidelity", "PWLS"}}), HasSubstr("is PWLS, but must be LS"));
}

}  // namespace
}  // namespace sinoflow::testing
