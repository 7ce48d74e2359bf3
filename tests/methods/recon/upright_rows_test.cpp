// What `reconstruct` and our sino_360_to_180 undo of the way a scan was taken.
#include <random>

#include "tests/methods/every_isa.hpp"
#include "tests/methods/recon/blob_phantom.hpp"
#include "tests/methods/recon/ellipse_phantom.hpp"
#include "tests/methods/recon/recon_reference.hpp"
#include "tests/support/expect_error.hpp"

namespace sinoflow::testing {
namespace {

const MethodName own_joiner{"sinoflow.methods", "sino_360_to_180"};
const BlobPhantom blobs({{13, 3, -1.5}, {-6, -12, 1.2}, {1, 2, 0}});

std::vector<double> random_shifts(std::size_t count, double most) {
  std::mt19937 random(3);
  std::vector<double> shifts(count);
  for (double& shift : shifts) shift = std::uniform_real_distribution(-most, most)(random);
  return shifts;
}

Array rows_of(const Array& whole, Range rows) {
  Array part({whole.shape().angles, rows.size(), whole.shape().columns}, DType::f32,
             [&](auto view, auto row, auto column) { return whole(view, rows.begin + row, column); });
  part.volume.angles = whole.volume.angles;
  part.volume.acquisition = whole.volume.acquisition;
  part.volume.excerpt = {whole.shape().rows, rows.begin};
  return part;
}

Needs needs_of(const MethodName& name, const Arguments& arguments, const Volume& input) {
  return make_method(name, arguments)->plan(input);
}

TEST(UprightRows, AreRotatedAndMovedBackForEveryAlgorithm) {
  const Array input = blobs.scan(even_angles(40, 0, 180), 14, 44, {20.3, -8}, random_shifts(40, 2));
  const Array truth = blobs.slices(14, 36);
  for (const auto& [algorithm, tolerance] : {std::pair{"fourier", 0.06}, {"fbp", 0.08}, {"cgls", 0.1}}) {
    Arguments arguments{{"algorithm", algorithm}, {"center", 20.3}, {"tilt", -8}, {"size", 36}};
    EXPECT_LT(relative_error(run_method(reconstruct, arguments, input).output, truth), tolerance)
        << algorithm;
  }
  Value::List centres;
  for (int row = -7; row < 7; ++row) centres.emplace_back(RotationAxis{20.3, -8}.column_at(row));
  EXPECT_GT(relative_error(run_method(reconstruct, {{"center", centres}, {"size", 36}}, input).output, truth),
            0.3);
}

TEST(UprightRows, TakeTheTiltThatWasFoundUnlessOneIsGiven) {
  Array input = Array::random({9, 6, 37}, DType::f32, 0, 1, 1);
  const Array tilted = run_method(reconstruct, {{"center", 17.2}, {"tilt", 3}}, input).output;
  const Array upright = run_method(reconstruct, {{"center", 17.2}}, input).output;
  input.volume.acquisition.axis = {17.2, 3};
  EXPECT_TRUE(same_bits(run_method(reconstruct, {{"center", 17.2}}, input).output, tilted));
  EXPECT_TRUE(same_bits(run_method(reconstruct, {{"center", 17.2}, {"tilt", 0}}, input).output, upright));
}

TEST(UprightRows, HaveOneHaloThatIsEnoughForAnyCentre) {
  Array input = Array::random({6, 40, 70}, DType::f32, 0, 1, 2);
  input.volume.acquisition = {.pixel_size = 1,
                              .shifts = std::make_shared<const std::vector<double>>(random_shifts(6, 9))};
  for (const auto& known : {std::optional<RotationAxis>(), std::optional<RotationAxis>({33, 7})}) {
    input.volume.acquisition.axis = known;
    const std::size_t halo = needs_of(reconstruct, {{"tilt", 7}}, input.volume).halo.sinogram;
    for (const double centre : {4.0, 33.0, 65.0}) {
      const Arguments arguments{{"center", centre}, {"tilt", 7}, {"size", 16}};
      EXPECT_EQ(needs_of(reconstruct, arguments, input.volume).halo.sinogram, halo);
      on_every_isa([&] {
        const Array whole = run_method(reconstruct, arguments, input, {.batch = 4, .workers = 2}).output;
        const Array excerpt =
            run_method(reconstruct, arguments, rows_of(input, {19 - halo, 20 + halo}), {.batch = 1}).output;
        EXPECT_TRUE(same_bits(rows_of(excerpt, {halo, halo + 1}), rows_of(whole, {19, 20})));
      });
    }
  }
}

TEST(UprightRows, AreOnlyMovedSidewaysBehindASweep) {
  Array input = Array::random({9, 3, 37}, DType::f32, 0, 1, 1);
  input.volume.excerpt = {.rows = 20, .first_row = 2, .repeats = true};
  const Arguments tilted{{"center", 18}, {"tilt", 5}};
  EXPECT_EQ(needs_of(reconstruct, tilted, input.volume).halo.sinogram, 0);
  Value::List centres;
  for (int row = -10; row < 10; ++row) centres.emplace_back(RotationAxis{18, 5}.column_at(row));
  EXPECT_LT(relative_error(run_method(reconstruct, tilted, input).output,
                           run_method(reconstruct, {{"center", centres}}, input).output),
            1e-5);
}

TEST(UprightRows, ObjectToRecordedMovesThatTheyCannotUndo) {
  const auto objection = [](const MethodName& name, const Acquisition& acquisition) {
    Array input = Array::random({8, 2, 16}, DType::f32, 0, 1, 1);
    input.volume.angles = even_angles(8, 0, 360);
    input.volume.acquisition = acquisition;
    return run_method(name, {}, input).objection;
  };
  const auto shifts = [](std::size_t count, double by) {
    return std::make_shared<const std::vector<double>>(count, by);
  };
  using ::testing::HasSubstr;
  for (const MethodName& name : {reconstruct, own_joiner}) {
    EXPECT_EQ(objection(name, {.pixel_size = 1, .shifts = shifts(8, 1), .travel = 0.9}), "");
    EXPECT_THAT(objection(name, {.travel = -1}), HasSubstr("helical scan: it records a translation"));
    EXPECT_THAT(objection(name, {.pixel_size = 1, .shifts = shifts(16, 1)}),
                HasSubstr("the number of views"));
    EXPECT_THAT(objection(name, {.shifts = shifts(8, 1)}), HasSubstr("the size of the projections"));
    EXPECT_THAT(objection(name, {.pixel_size = 1, .shifts = shifts(8, 1e9)}), HasSubstr("Check the units"));
  }
}

/// The half turn that a detector of twice the width would have seen.
Array seen_whole(const Array& joined) {
  const Shape& shape = joined.shape();
  return blobs.scan(joined.volume.angles, shape.rows, shape.columns,
                    {(static_cast<double>(shape.columns) - 1) / 2});
}

TEST(JoinedFullTurn, IsRightForAnyAxisOrderAndCount) {
  std::vector<double> golden(201);
  for (std::size_t n = 0; n < golden.size(); ++n) golden[n] = static_cast<double>(n) * 137.508 * one_degree;
  for (const auto& angles : {even_angles(120, 0, 360), even_angles(151, 40, -320), golden}) {
    for (const double axis : {0.2, 6.0, 18.9, 19.5, 35.65}) {
      Array input = blobs.scan(angles, 1, 40, {axis});
      input.volume.acquisition.axis = {axis};
      const MethodOutcome outcome = run_method(own_joiner, {}, input);
      EXPECT_EQ(outcome.objection, "");
      EXPECT_EQ(outcome.output.shape().columns, 80);
      EXPECT_NEAR(static_cast<double>(outcome.output.shape().angles), static_cast<double>(angles.size()) / 2,
                  2);
      EXPECT_LT(relative_error(outcome.output, seen_whole(outcome.output)), 0.03)
          << axis << ", " << angles.size();
    }
  }
}

TEST(JoinedFullTurn, HasTheShapeAndTheColumnsOfHttomos) {
  const MethodName httomos{"httomolibgpu.misc.morph", "sino_360_to_180"};
  for (const auto& angles : {even_angles(60, 0, 360), even_angles(61, 0, 366)}) {
    for (const auto& [side, axis] : {std::pair{"left", 4.5}, {"right", 26.5}}) {
      const Array input = blobs.scan(angles, 2, 32, {axis});
      const Arguments arguments{{"overlap", 10}, {"side", side}};
      const Array joined = run_method(own_joiner, arguments, input).output;
      const Array expected = run_method(httomos, arguments, input).output;
      EXPECT_EQ(joined.volume.angles, expected.volume.angles);
      EXPECT_LT(relative_error(joined, expected), 1e-5);
      const Arguments gap{{"overlap", -5}, {"side", side}};
      EXPECT_EQ(run_method(own_joiner, gap, input).output.shape(),
                needs_of(httomos, gap, input.volume).output.shape);
    }
  }
}

TEST(JoinedFullTurn, IsUprightAndSaysSo) {
  Array input = blobs.scan(even_angles(80, 0, 360), 16, 32, {8.3, 6}, random_shifts(80, 1.5));
  input.volume.acquisition.axis = {8.3, 6};
  on_every_isa([&] {
    const Array joined = run_method(own_joiner, {}, input, {.batch = 8}).output;
    EXPECT_LT(relative_error(joined, seen_whole(joined)), 0.01);
    EXPECT_TRUE(same_bits(run_method(own_joiner, {}, input, {.batch = 1, .workers = 3}).output, joined));
  });
  const Needs needs = needs_of(own_joiner, {}, input.volume);
  EXPECT_TRUE(needs.sets_acquisition);
  EXPECT_EQ(needs.output.acquisition.axis.value().column, 31.5);
  EXPECT_EQ(needs.output.acquisition.axis.value().tilt, 0);
  EXPECT_EQ(needs.output.acquisition.shifts, nullptr);
}

TEST(JoinedFullTurn, ReplacesLeftOutViewsByTheirOppositesOrNeighbours) {
  const auto error_without = [](double axis, Range views) {
    Array input = blobs.scan(even_angles(120, 0, 360), 1, 48, {axis});
    input.volume.acquisition.axis = {axis};
    Value::List left_out;
    for (std::size_t view = views.begin; view < views.end; ++view) {
      left_out.emplace_back(view);
      for (std::size_t column = 0; column < 48; ++column) input.set(view, 0, column, 1e30);
    }
    const Array joined = run_method(own_joiner, {{"leave_out", left_out}}, input).output;
    return relative_error(joined, seen_whole(joined));
  };
  EXPECT_LT(error_without(23.2, {0, 12}), 0.02);
  EXPECT_LT(error_without(4.2, {70, 71}), 0.02);
}

TEST(JoinedFullTurn, ObjectsToHalfATurnAndRefusesAnOverlapThatCannotBe) {
  const Array input = Array::random({30, 1, 16}, DType::f32, 0, 1, 1);
  EXPECT_THAT(run_method(own_joiner, {}, input).objection, ::testing::HasSubstr("leave out 186 degrees"));
  EXPECT_THAT(error_of([&] {
                run_method(own_joiner, {{"overlap", 33}}, input);
              }),
              ::testing::HasSubstr("does not fit in 16 columns"));
}

}  // namespace
}  // namespace sinoflow::testing
