#include "kernels/lines/line_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "methods/common/shared_parameters.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow {
namespace {

class Substitute : public LineMethod {
 public:
  explicit Substitute(Substitution::Which which) : which_(which) {}

  void declare(Parameters& parameters) override {
    parameters.add("val", value_, "What takes their place.").in("data units");
    declare_tomopy_threads(parameters);
  }

  Needs plan(const Volume& input) override {
    return {.output = input.as(DType::f32),
            .effect = Effect::transforms_in_place,
            .handles_non_finite = which_ == Substitution::Which::nan,
            .keeps_quantity = true};
  }

  std::unique_ptr<DeviceMethod> on_device() const override {
    return DeviceVersion<Substitution>::of(substitution());
  }

  void run(const Line& line) override {
    kernels<LineKernels>().substitute(static_cast<const float*>(line.input), static_cast<float*>(line.output),
                                      line.columns, substitution());
  }

 private:
  Substitution substitution() const { return {which_, static_cast<float>(value_)}; }

  Substitution::Which which_;
  double value_ = 0;
};

const Registration<Substitute> remove_nan(
    {.names = {{"tomopy.misc.corr", "remove_nan"}},
     .summary = "Replace the NaN values of the scan; those of any other method have become 0 already."},
    Substitution::Which::nan);

const Registration<Substitute> remove_neg({.names = {{"tomopy.misc.corr", "remove_neg"}},
                                           .summary = "Replace the values below 0."},
                                          Substitution::Which::negative);

}  // namespace
}  // namespace sinoflow
