#pragma once

#include "methods/common/shared_parameters.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow {

inline About about_stripe_filter(Package package, const std::string& name, const std::string& summary) {
  return {.names = {{package == Package::tomopy ? "tomopy.prep.stripe" : "httomolibgpu.prep.stripe", name}},
          .summary = summary,
          .sets_auto_axis = Pattern::sinogram};
}

}  // namespace sinoflow
