#include "methods/stripes/stripe_package.hpp"

#include "methods/common/shared_parameters.hpp"

namespace sinoflow {

About about_stripe_filter(StripePackage package, const std::string& name, const std::string& summary) {
  return {
      .names = {{package == StripePackage::tomopy ? "tomopy.prep.stripe" : "httomolibgpu.prep.stripe", name}},
      .summary = summary,
      .sets_auto_axis = Pattern::sinogram};
}

void declare_runner_of(StripePackage package, Parameters& parameters) {
  package == StripePackage::tomopy ? declare_tomopy_threads(parameters) : declare_gpu_runner(parameters);
}

}  // namespace sinoflow
