#include "methods/common/denoise.cuh"
#include "methods/postprocess/total_variation.hpp"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {
namespace {

class DeviceTotalVariation : public DeviceMethod {
 public:
  explicit DeviceTotalVariation(const SlabVariation& slabs) : slabs_(slabs) {}

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    return {.scratch = device_denoising_scratch(slabs_.largest())};
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    denoise_by_variation(slabs_.variation, SlabVariation::slab_of(input, output), context.scratch,
                         context.stream);
  }

 private:
  SlabVariation slabs_;
};

const DeviceRegistration<SlabVariation, DeviceTotalVariation> total_variation_on_device;

}  // namespace
}  // namespace sinoflow::methods
