#include "kernels/simd/dispatch.hpp"
#include "methods/common/shared_parameters.hpp"
#include "methods/correct/line_recipes.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow {
namespace {

class MinusLog : public LineMethod {
 public:
  explicit MinusLog(void (*declare_package)(Parameters&)) : declare_package_(declare_package) {}

  void declare(Parameters& parameters) override { declare_package_(parameters); }

  Needs plan(const Volume& input) override {
    return {.output = input.as(DType::f32), .effect = Effect::transforms_in_place, .takes_logarithm = true};
  }

  std::unique_ptr<DeviceMethod> on_device() const override { return DeviceVersion<MinusLogRecipe>::of({}); }

  void run(const Line& line) override {
    kernels<LineKernels>().minus_log(static_cast<const float*>(line.input), static_cast<float*>(line.output),
                                     line.columns);
  }

 private:
  void (*declare_package_)(Parameters&);
};

constexpr const char* summary = "Turn transmission into line integrals, by the negative logarithm.";

const Registration<MinusLog> gpu({.names = {{"httomolibgpu.prep.normalize", "minus_log"}},
                                  .summary = summary},
                                 declare_gpu_runner);

const Registration<MinusLog> tomopy({.names = {{"tomopy.prep.normalize", "minus_log"}},
                                     .summary = summary,
                                     .sets_auto_axis = Pattern::projection},
                                    declare_tomopy_threads);

}  // namespace
}  // namespace sinoflow
