#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/device_rig.hpp"

namespace sinoflow::testing {
namespace {

const MethodName paganin{"httomolibgpu.prep.phase", "paganin_filter"};
const MethodName paganin_tomopy{"httomolib.prep.phase", "paganin_filter"};
const MethodName true_paganin{"sinoflow.methods", "paganin_filter"};
const MethodName retrieve_phase{"tomopy.prep.phase", "retrieve_phase"};

/// Even and odd sizes, rows longer than a block of threads, and axes of a single value.
void expect_the_hosts_result(const MethodName& name, const Arguments& arguments) {
  for (const Shape shape :
       {Shape{3, 6, 14}, Shape{1, 9, 15}, Shape{1, 3, 270}, Shape{2, 1, 7}, Shape{1, 5, 1}}) {
    const Array input = Array::random(shape, DType::f32, 0.8, 1, 1);
    EXPECT_LT(largest_difference(run_on_device(name, arguments, input, {.batch = 2}).output,
                                 run_method(name, arguments, input).output),
              5e-6)
        << shape.rows << " x " << shape.columns;
  }
}

/// So weak that high frequencies are left, and with them any mistake in the response's symmetry.
Arguments weak_paganin(Arguments more = {}) {
  more.emplace("ratio_delta_beta", 0.1);
  return more;
}

TEST(DevicePaganin, AgreesWithTheHostForEachPadding) {
  expect_the_hosts_result(paganin, weak_paganin());
  expect_the_hosts_result(paganin, weak_paganin({{"calculate_padding_value_method", "next_fast_length"}}));
  for (const Value::List& pads : {Value::List{3, 2}, Value::List{0, 0}}) {
    expect_the_hosts_result(
        paganin, weak_paganin({{"calculate_padding_value_method", "use_pad_x_y"}, {"pad_x_y", pads}}));
  }
}

TEST(DevicePaganin, AgreesWithTheHostWhereLittleButTheMeanIsLeft) {
  expect_the_hosts_result(paganin_tomopy, {{"alpha", 1e-16}});
}

TEST(DeviceTruePaganin, AgreesWithTheHostForEachPadding) {
  for (Arguments arguments :
       {Arguments{}, Arguments{{"calculate_padding_value_method", "next_power_of_2"}},
        Arguments{{"calculate_padding_value_method", "use_pad_x_y"}, {"pad_x_y", Value::List{20, 0}}}}) {
    arguments.insert({{"pixel_size", 3}, {"distance", 0.1}, {"energy", 20}});
    expect_the_hosts_result(true_paganin, arguments);
  }
}

TEST(DeviceTruePaganin, ClipsAViewWithoutBeam) {
  const Array input = Array::random({1, 6, 14}, DType::f32, -1, 0, 1);
  const Array clipped(input.shape(), DType::f32, [](auto...) { return -std::log(1e-5); });
  const Arguments arguments{{"pixel_size", 3}, {"distance", 0.1}, {"energy", 20}};
  EXPECT_LT(largest_difference(run_on_device(true_paganin, arguments, input, {}).output, clipped), 1e-5);
}

TEST(DeviceRetrievePhase, AgreesWithTheHostWithAndWithoutPadding) {
  for (const bool pad : {true, false}) {
    expect_the_hosts_result(retrieve_phase, {{"dist", 1}, {"alpha", 0.01}, {"pad", pad}});
  }
}

}  // namespace
}  // namespace sinoflow::testing
