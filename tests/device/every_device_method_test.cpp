// What the runtime counts on, checked for the device version of each registered method.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "tests/device/precision.hpp"

namespace sinoflow::testing {
namespace {

/// Those that have a device version.
std::vector<std::size_t> compute_methods() {
  std::vector<std::size_t> indices;
  for (std::size_t index = 0; index < Registry::global().entries().size(); ++index) {
    const MethodEntry& entry = Registry::global().entries()[index];
    const Volume volume = Array::random({20, 3, 64}, DType::f32, 1, 2, 1).volume;
    const std::unique_ptr<Method> method = make_method(entry.about.names.front(), least_arguments(entry));
    method->plan(volume);
    if (method->on_device()) indices.push_back(index);
  }
  return indices;
}

Array cleaned(const Array& array) {
  return {array.shape(), array.volume.dtype,
          [&](auto... index) { return std::isfinite(array(index...)) ? array(index...) : 0.0; }};
}

class EveryDeviceMethod : public ::testing::TestWithParam<std::size_t> {
 protected:
  static const MethodEntry& entry() { return Registry::global().entries()[GetParam()]; }

  static MethodOutcome on_host(const Array& input) {
    return run_method(entry().about.names.front(), least_arguments(entry()), input);
  }

  // The rig lends exactly the declared memory, poisoned, and throws where a method takes more.
  static MethodOutcome on_device(const Array& input, RigOptions options = {}) {
    return run_on_device(entry().about.names.front(), least_arguments(entry()), input, std::move(options));
  }

  /// The two sides differ by rounding alone.
  static double tolerance() {
    return entry().about.is_reconstruction ? reconstruction_tolerance(1e-4) : 1e-5;
  }
};

TEST_P(EveryDeviceMethod, AgreesWithTheHost) {
  for (const DType dtype : {DType::u16, DType::f32}) {
    const Array input = Array::random({23, 5, 67}, dtype, 1, 4000, 7);
    const MethodOutcome expected = on_host(input);
    const MethodOutcome got = on_device(input);
    EXPECT_EQ(got.output.volume.dtype, expected.output.volume.dtype);
    EXPECT_LT(relative_error(got.output, expected.output), tolerance());
    EXPECT_EQ(got.side_outputs, expected.side_outputs);
    EXPECT_EQ(got.warnings, expected.warnings);
  }
}

TEST_P(EveryDeviceMethod, GivesOneAnswerWhateverTheBlocks) {
  Array input = Array::random({13, 11, 35}, DType::f32, 1, 4000, 7);
  // As the loader may bring them. They must not reach the neighbouring slices of a batch.
  input.set(3, 1, 7, NAN);
  input.set(11, 6, 30, INFINITY);
  const MethodOutcome whole = on_device(input, {.pattern = Pattern::projection, .batch = 16});
  for (const RigOptions& options : {RigOptions{Pattern::projection, 1}, RigOptions{Pattern::sinogram, 2},
                                    RigOptions{Pattern::sinogram, 4}}) {
    const MethodOutcome cut = on_device(input, options);
    EXPECT_TRUE(same_bits(cleaned(cut.output), cleaned(whole.output))) << "in batches of " << options.batch;
    EXPECT_EQ(cut.side_outputs, whole.side_outputs);
  }
}

TEST_P(EveryDeviceMethod, CopesWithTheSmallestVolumesThatTheHostTakes) {
  std::size_t accepted = 0;
  for (const Shape shape :
       {Shape{1, 1, 1}, Shape{1, 2, 9}, Shape{2, 3, 2}, Shape{9, 1, 3}, Shape{3, 2, 17}, Shape{2, 1, 32}}) {
    const Array input = Array::random(shape, DType::f32, 1, 2, 3);
    std::optional<MethodOutcome> expected;
    try {
      expected = on_host(input);
    } catch (const Error&) {
      continue;
    }
    ++accepted;
    EXPECT_LT(largest_difference(on_device(input).output, expected->output), 4 * tolerance())
        << shape.angles << " x " << shape.rows << " x " << shape.columns;
  }
  EXPECT_GT(accepted, 0) << "The host refused every shape, so nothing was tested.";
}

// As docs/gpu.md lists them. A lost registration would otherwise only make the tests above fewer.
TEST(DeviceVersions, AreLackingOnlyWhereTheManualSays) {
  const std::vector<std::size_t> on_device = compute_methods();
  // Our own methods grow in number, and a new one need not be named here.
  const std::set<std::string> own_on_device{
      "flat_field",  "remove_outlier", "remove_stripe_based_sorting", "paganin_filter", "sino_360_to_180",
      "reconstruct", "rescale"};
  std::set<std::string> lacking;
  for (std::size_t index = 0; index < Registry::global().entries().size(); ++index) {
    const MethodName& name = Registry::global().entries()[index].about.names.front();
    const bool is_expected = name.package() != "sinoflow" || own_on_device.contains(name.method);
    if (is_expected && std::ranges::count(on_device, index) == 0) lacking.insert(name.method);
  }
  EXPECT_EQ(lacking, (std::set<std::string>{
                         "find_center_vo", "find_center_pc", "find_center_360", "find_center_metric_recon",

                         "pad", "downsample", "upsample", "circ_mask", "remove_ring",

                         "remove_stripe_sf", "remove_stripe_based_filtering", "remove_stripe_based_fitting",
                         "remove_stripe_ti", "paganin_filter_savu", "gaussian_filter", "normalize_roi",
                         "data_reducer"}));
}

INSTANTIATE_TEST_SUITE_P(Registered, EveryDeviceMethod, ::testing::ValuesIn(compute_methods()),
                         [](const auto& instance) {
                           const MethodName& name =
                               Registry::global().entries()[instance.param].about.names.front();
                           return name.package() + "_" + name.method;
                         });

}  // namespace
}  // namespace sinoflow::testing
