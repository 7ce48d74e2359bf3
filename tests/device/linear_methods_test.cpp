// The host's versions are tested against the formulas, so here they are the truth.
#include <gmock/gmock.h>

#include "tests/support/device_rig.hpp"

namespace sinoflow::testing {
namespace {

/// For values of up to 1.
void expect_the_hosts(const MethodName& name, const Arguments& arguments, const Array& input,
                      double tolerance = 1e-5) {
  const Array expected = run_method(name, arguments, input).output;
  std::string described;
  for (const auto& [key, value] : arguments) described += key + ": " + value.to_yaml() + " ";
  EXPECT_LE(largest_difference(run_on_device(name, arguments, input).output, expected), tolerance)
      << described;
}

TEST(DeviceDistortion, AgreesWithTheHostForEachOrderAndMode) {
  const MethodName name{"httomolibgpu.prep.alignment", "distortion_correction_proj_discorpy"};
  const Arguments lens{{"xcenter", 20.3}, {"ycenter", 30.1}, {"list_fact", Value::List{1.02, 3e-3, -2e-5}}};
  for (const Shape shape : {Shape{2, 47, 53}, Shape{1, 2, 3}}) {
    for (const int order : {0, 1, 2, 3, 4, 5}) {
      for (const char* mode : {"constant", "nearest", "reflect", "grid-wrap", "grid-constant"}) {
        Arguments arguments = lens;
        arguments.insert({{"order", order}, {"mode", mode}});
        expect_the_hosts(name, arguments, Array::random(shape, DType::f32, 0, 1, 1));
      }
    }
  }
  // The spline overshoots both ends of the range.
  expect_the_hosts(name, lens, Array::random({2, 20, 40}, DType::u16, 0, 65536, 2), 1);
}

TEST(DeviceResampler, AgreesWithTheHostForEachInterpolant) {
  const MethodName name{"httomolibgpu.misc.morph", "data_resampler"};
  for (const char* interpolation : {"nearest", "linear", "cubic", "quintic", "pchip"}) {
    for (const int axis : {0, 1}) {
      for (const Value::List& shape : {Value::List{17, 90}, Value::List{60, 1}}) {
        expect_the_hosts(name, {{"interpolation", interpolation}, {"axis", axis}, {"newshape", shape}},
                         Array::random({6, 45, 50}, DType::f32, 0, 1, 3), 3e-5);
      }
    }
  }
  expect_the_hosts(name, {{"interpolation", "pchip"}, {"axis", 0}, {"newshape", Value::List{4, 5}}},
                   Array::random({2, 1, 2}, DType::f32, 0, 1, 4));
}

TEST(DeviceRaven, AgreesWithTheHostForEachPaddingAndReach) {
  const MethodName name{"httomolibgpu.prep.stripe", "raven_filter"};
  for (const Shape shape : {Shape{70, 2, 45}, Shape{5, 1, 8}}) {
    const Array input = Array::random(shape, DType::f32, 0, 1, 5);
    for (const char* padding : {"edge", "constant", "wrap"})
      expect_the_hosts(name, {{"pad_method", padding}, {"uvalue", 5}}, input);
    for (const int reach : {0, 100})
      expect_the_hosts(name, {{"vvalue", reach}, {"pad_y", 0}, {"pad_x", 3}}, input);
  }
}

TEST(DeviceWavelets, AgreeWithTheHostForEachLengthAndWidth) {
  for (const Shape shape : {Shape{131, 2, 45}, Shape{8, 1, 3}}) {
    const Array input = Array::random(shape, DType::f32, 0, 1, 6);
    for (const char* wavelet : {"haar", "db5", "sym16"}) {
      expect_the_hosts({"httomolibgpu.prep.stripe", "remove_stripe_fw"}, {{"wname", wavelet}}, input, 3e-5);
      expect_the_hosts({"tomopy.prep.stripe", "remove_stripe_fw"},
                       {{"wname", wavelet}, {"pad", false}, {"sigma", 40}, {"level", 2}}, input, 3e-5);
    }
    expect_the_hosts({"tomopy.prep.stripe", "remove_stripe_fw"}, {{"sigma", 0.1}, {"level", 1}}, input);
  }
}

}  // namespace
}  // namespace sinoflow::testing
