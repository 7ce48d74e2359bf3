#include <bit>

#include "kernels/projectors/slice_groups.cuh"
#include "methods/reconstruct/device_backend.cuh"
#include "methods/reconstruct/iterative_spec.hpp"

namespace sinoflow::methods {
namespace {

class DeviceIterativeReconstructor : public DeviceMethod {
 public:
  explicit DeviceIterativeReconstructor(const IterativeSpec& spec)
      : spec_(spec), problem_(spec.problem, spec.needs()) {
    if (const DirectSpec* const direct = spec.direct_guess())
      direct_ = DeviceVersion<DirectSpec>::of(*direct);
  }

  std::size_t lanes() const override { return spec_.is_coupled() ? 1 : problem_.lanes(); }

  DeviceFootprint footprint(std::size_t batch) const override {
    const DeviceFootprint own = problem_.footprint(at_once(batch));
    const DeviceFootprint direct = direct_ ? direct_->footprint(direct_batch()) : DeviceFootprint{};
    return {.tables = own.tables + direct.tables,
            .scratch = own.scratch + spec_.scratch(at_once(batch), direct.scratch)};
  }

  void start(Arena& tables, DeviceContext& context) override {
    if (direct_) direct_->start(tables, context);
    problem_.start(tables, context);
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    CudaBackend backend(problem_, at_once(output.slices.size()), context);
    const auto solve = [&](const View<const float>& sinograms, const View<float>& slices) {
      spec_.run(backend, context.scratch, sinograms, slices, [&](const Block& guess, Arena scratch) {
        DeviceContext lent{context.stream, scratch, direct_batch(), {}, context.reporter, context.reducer};
        direct_->run(input, guess, lent);
      });
    };
    spec_.is_coupled() ? solve(input.view<float>(), output.view<float>())
                       : for_each_group(input, output, problem_.lanes(), solve);
  }

 private:
  std::size_t at_once(std::size_t batch) const { return spec_.slices(std::min(batch, problem_.lanes())); }
  std::size_t direct_batch() const { return std::bit_ceil(at_once(IterativeSpec::slab)); }

  IterativeSpec spec_;
  DeviceProblem problem_;
  std::unique_ptr<DeviceMethod> direct_;
};

const DeviceRegistration<IterativeSpec, DeviceIterativeReconstructor> iterative_on_device;

}  // namespace
}  // namespace sinoflow::methods
