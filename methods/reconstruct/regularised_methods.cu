#include <bit>

#include "methods/reconstruct/device_backend.cuh"
#include "methods/reconstruct/slab_spec.hpp"

namespace sinoflow::cuda {
namespace {

class DeviceSlabReconstructor : public DeviceMethod {
 public:
  explicit DeviceSlabReconstructor(const SlabSpec& spec) : spec_(spec), problem_(spec.problem) {
    if (const DirectSpec* const direct = spec.direct_guess())
      direct_ = DeviceVersion<DirectSpec>::of(*direct);
  }

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    const DeviceFootprint own = problem_.footprint(spec_.slices());
    const DeviceFootprint direct = direct_ ? direct_->footprint(direct_batch()) : DeviceFootprint{};
    return {.tables = own.tables + direct.tables, .scratch = own.scratch + spec_.scratch(direct.scratch)};
  }

  void start(Arena& tables, DeviceContext& context) override {
    if (direct_) direct_->start(tables, context);
    problem_.start(tables, context);
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    CudaBackend backend(problem_, spec_.slices(), context);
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
    spec_.run(backend, context.scratch, input.view<float>(), output.view<float>(), backproject);
  }

 private:
  std::size_t direct_batch() const { return std::bit_ceil(spec_.slices()); }

  SlabSpec spec_;
  DeviceProblem problem_;
  std::unique_ptr<DeviceMethod> direct_;
};

const DeviceRegistration<SlabSpec, DeviceSlabReconstructor> slabs_on_device;

}  // namespace
}  // namespace sinoflow::cuda
