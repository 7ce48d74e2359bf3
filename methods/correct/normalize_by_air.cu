#include "kernels/lines/line_maths.hpp"
#include "kernels/lines/line_threads.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {
namespace {

struct DivideByAir {
  ConstPlanes input;
  Planes output;
  AirAtEnds air;

  __device__ void operator()(const LineThread& thread) const {
    const float* const from = input.line(thread.slice, thread.line);
    const Ramp ramp = air.ramp(from, input.columns);
    thread.along(
        input.columns, [&](std::size_t x) { return from[x]; },
        [&](std::size_t x, float value) {
          output(thread.slice, thread.line, x) = ramp.divide(value, static_cast<float>(x));
        });
  }
};

class DeviceNormalizeBackground : public DeviceMethod {
 public:
  explicit DeviceNormalizeBackground(const AirAtEnds& air) : air_(air) {}

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    for_each_line_thread(input, context.stream,
                         DivideByAir{planes_of<float>(input), planes_of<float>(output), air_});
  }

 private:
  AirAtEnds air_;
};

const DeviceRegistration<AirAtEnds, DeviceNormalizeBackground> registration;

}  // namespace
}  // namespace sinoflow::methods
