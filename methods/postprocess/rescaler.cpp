#include "methods/postprocess/rescaler.hpp"

#include <fmt/format.h>

#include <cmath>

#include "kernels/simd/dispatch.hpp"

namespace sinoflow {

Needs Rescaler::plan_output(const Volume& input, int bits) {
  output_ = bits == 8 ? DType::u8 : bits == 16 ? DType::u16 : DType::u32;
  recipe_.rescaling.top = std::ldexp(1.0, bits) - 1;
  return {.output = input.as(output_)};
}

void Rescaler::map_range(double low, double high, Needs& needs) {
  if (high > low) {
    recipe_.rescaling = {.low = low, .high = high, .scale = top() / (high - low), .top = top()};
    return;
  }
  recipe_.rescaling = {.low = low, .high = float_infinity, .scale = 0, .top = top()};
  needs.warnings.push_back(
      fmt::format("the range to rescale is the single value {}, so every pixel becomes 0", low));
}

std::unique_ptr<DeviceMethod> Rescaler::on_device() const {
  return DeviceVersion<RescaleRecipe>::of(recipe_);
}

void Rescaler::run(const Line& line) {
  const LineKernels& loops = kernels<LineKernels>();
  const Rescaling& rescaling = recipe_.rescaling;
  const auto* const input = static_cast<const float*>(line.input);
  if (output_ == DType::u8)
    return loops.rescale_8(input, static_cast<std::uint8_t*>(line.output), line.columns, rescaling);
  if (output_ == DType::u16)
    return loops.rescale_16(input, static_cast<std::uint16_t*>(line.output), line.columns, rescaling);
  loops.rescale_32(input, static_cast<std::uint32_t*>(line.output), line.columns, rescaling);
}

void Rescaler::finish(Context& context) {
  for (const Value::Entry& entry : recipe_.side_outputs) context.publish(entry.key, entry.value);
}

}  // namespace sinoflow
