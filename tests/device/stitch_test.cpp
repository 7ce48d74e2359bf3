#include <gmock/gmock.h>

#include "tests/support/device_rig.hpp"

namespace sinoflow::testing {
namespace {

TEST(DeviceStitching, GivesTheHostsBits) {
  const MethodName padded{"httomolibgpu.misc.morph", "sino_360_to_180"};
  const MethodName unpadded{"tomopy.misc.morph", "sino_360_to_180"};
  const MethodName seam{"httomolibgpu.misc.blend", "seam_blend_stitched_data"};
  const MethodName means{"httomolibgpu.misc.morph", "average_projection_frames"};
  const std::pair<MethodName, Arguments> cases[] = {
      {padded, {{"overlap", 21}, {"side", "left"}}},        {padded, {{"overlap", -6}, {"side", "right"}}},
      {unpadded, {{"overlap", 70}, {"rotation", "right"}}}, {unpadded, {{"overlap", 1}}},
      {seam, {{"overlap", 9}, {"seam_index", 9}}},          {seam, {{"overlap", 0}, {"seam_index", 70}}},
      {means, {{"projection_averaging_factor", 3}}}};
  for (const DType dtype : {DType::u16, DType::f32}) {
    const Array input = Array::random({5, 3, 70}, dtype, 0, 65535, 1);
    for (const auto& [name, arguments] : cases) {
      EXPECT_TRUE(same_bits(run_on_device(name, arguments, input, {.batch = 2}).output,
                            run_method(name, arguments, input).output))
          << name.module << "." << name.method << " of " << name_of(dtype);
    }
  }
}

// The lines are longer than a tile.
TEST(DeviceStitching, JoinsATiltedAndShiftedFullTurnAsTheHostDoes) {
  const MethodName joiner{"sinoflow.methods", "sino_360_to_180"};
  Array input = Array::random({7, 6, 270}, DType::f32, 0, 1, 1);
  input.volume.angles = std::vector<double>{0, 2.7, 0.9, 5.4, 1.8, 4.5, 3.6};
  input.volume.acquisition = {.pixel_size = 1,
                              .shifts = std::make_shared<const std::vector<double>>(
                                  std::vector<double>{0, 1.5, -2.2, 0.1, 3, -1, 0.7}),
                              .axis = RotationAxis{230.4, -1.5}};
  const Arguments arguments{{"leave_out", Value::List{2}}};
  const Array joined = run_on_device(joiner, arguments, input, {.batch = 8}).output;
  EXPECT_LT(largest_difference(joined, run_method(joiner, arguments, input).output), 1e-5);
  EXPECT_TRUE(same_bits(run_on_device(joiner, arguments, input, {.batch = 1}).output, joined));
}

}  // namespace
}  // namespace sinoflow::testing
