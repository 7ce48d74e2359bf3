#include <bit>

#include "methods/reconstruct/device_backend.cuh"
#include "methods/reconstruct/slab_recipe.hpp"

namespace sinoflow::cuda {
namespace {

class DeviceSlabReconstructor : public DeviceMethod {
 public:
  explicit DeviceSlabReconstructor(const SlabRecipe& recipe) : recipe_(recipe), problem_(recipe.problem) {
    if (const DirectRecipe* const direct = recipe.direct_guess())
      direct_ = DeviceVersion<DirectRecipe>::of(*direct);
  }

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    const DeviceFootprint own = problem_.footprint(recipe_.slices());
    const DeviceFootprint direct = direct_ ? direct_->footprint(direct_batch()) : DeviceFootprint{};
    return {.tables = own.tables + direct.tables, .scratch = own.scratch + recipe_.scratch(direct.scratch)};
  }

  void start(Arena& tables, DeviceContext& context) override {
    if (direct_) direct_->start(tables, context);
    problem_.start(tables, context);
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    DeviceBackend backend(problem_, recipe_.slices(), context);
    const auto backproject = [&](const View<const float>& /*sinograms*/, const View<float>& to,
                                 Arena scratch) {
      DeviceContext lent{context.stream, scratch, direct_batch(), {}, context.reporter, context.reducer};
      const Block slices{reinterpret_cast<std::byte*>(to.data),
                         DType::f32,
                         Pattern::sinogram,
                         to.rows,
                         to.angles.size(),
                         to.columns,
                         to.row_stride * sizeof(float)};
      direct_->run(input, slices, lent);
    };
    recipe_.run(backend, context.scratch, input.view<float>(), output.view<float>(), backproject);
  }

 private:
  std::size_t direct_batch() const { return std::bit_ceil(recipe_.slices()); }

  SlabRecipe recipe_;
  DeviceProblem problem_;
  std::unique_ptr<DeviceMethod> direct_;
};

const DeviceRegistration<SlabRecipe, DeviceSlabReconstructor> slabs_on_device;

}  // namespace
}  // namespace sinoflow::cuda
