#include "tests/support/plain_run.hpp"

#include <bit>
#include <cmath>

#include "tests/support/device_rig.hpp"

namespace sinoflow::testing {
namespace {

std::span<float> floats_of(Array& array) {
  return {reinterpret_cast<float*>(array.bytes.data()), array.shape().voxels()};
}

void zero_non_finite(Array& array) {
  if (array.volume.dtype != DType::f32) return;
  for (float& value : floats_of(array)) value = std::isfinite(value) ? value : 0;
}

}  // namespace

PlainOutcome run_plainly(const Pipeline& pipeline, const ArrayScan& scan, Side side) {
  PlainOutcome outcome;
  Array volume = scan.data;
  Array dark = scan.dark;
  Array flat = scan.flat;
  for (const Step& step : pipeline.steps) {
    Arguments arguments;
    for (const auto& [parameter, value, link] : step.arguments) {
      arguments[parameter] = link ? outcome.side_outputs[link->step].at(link->side_output) : value;
    }
    const Pattern auto_axis = volume.volume.auto_axis;
    const std::unique_ptr<Method> method = make_method(step.name, arguments);
    const Needs needs = method->plan(volume.volume);
    const auto run = side == Side::device && method->on_device() ? run_on_device : run_method;
    MethodOutcome result =
        run(step.name, arguments, volume,
            {.batch = side == Side::device ? 16 : std::bit_ceil(volume.shape().slices(auto_axis)),
             .dark = {floats_of(dark).begin(), floats_of(dark).end()},
             .flat = {floats_of(flat).begin(), floats_of(flat).end()}});
    volume = std::move(result.output);
    volume.volume.auto_axis = step.entry->about.sets_auto_axis.value_or(auto_axis);
    if (needs.effect != Effect::observes) zero_non_finite(volume);
    for (Array* image : {&dark, &flat}) {
      image->volume.auto_axis = auto_axis;
      if (needs.filters_references) *image = run_method(step.name, arguments, *image).output;
    }
    outcome.volumes.push_back(volume);
    outcome.side_outputs.push_back(std::move(result.side_outputs));
  }
  return outcome;
}

void expect_as_plain_run(const Pipeline& pipeline, const ArrayScan& scan, const SideOutputs& side_outputs,
                         const std::map<std::string, Array>& results, Side side) {
  const PlainOutcome expected = run_plainly(pipeline, scan, side);
  EXPECT_EQ(side_outputs, expected.side_outputs);
  for (std::size_t step = 0; step < pipeline.steps.size(); ++step) {
    if (const auto& name = pipeline.steps[step].saved_as) {
      EXPECT_TRUE(same_bits(results.at(*name), expected.volumes[step])) << *name;
    }
  }
}

}  // namespace sinoflow::testing
