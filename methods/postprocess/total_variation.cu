#include "kernels/variation/bricks.hpp"
#include "runtime/method/device_method.hpp"

namespace sinoflow::cuda {
namespace {

class DeviceTotalVariation : public DeviceMethod {
 public:
  explicit DeviceTotalVariation(const VariationBricks& bricks) : bricks_(bricks) {}

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    return {.scratch = bricks_.scratch_bytes()};
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    bricks_.run(input, output, context);
  }

 private:
  VariationBricks bricks_;
};

const DeviceRegistration<VariationBricks, DeviceTotalVariation> total_variation_on_device;

}  // namespace
}  // namespace sinoflow::cuda
