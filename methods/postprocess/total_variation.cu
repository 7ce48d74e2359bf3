#include "methods/postprocess/total_variation.hpp"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {
namespace {

class DeviceTotalVariation : public DeviceMethod {
 public:
  explicit DeviceTotalVariation(const TiledVariation& tiles) : tiles_(tiles) {}

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    return {.scratch = tiles_.scratch_bytes()};
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    tiles_.run(input, output, context);
  }

 private:
  TiledVariation tiles_;
};

const DeviceRegistration<TiledVariation, DeviceTotalVariation> total_variation_on_device;

}  // namespace
}  // namespace sinoflow::methods
