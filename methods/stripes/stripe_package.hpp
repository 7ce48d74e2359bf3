#pragma once

#include <cstdint>
#include <string>

#include "runtime/method/registry.hpp"

namespace sinoflow {

/// Who offers a stripe filter. Namesakes differ in their parameters.
enum class StripePackage : std::uint8_t { httomolibgpu, tomopy };

About about_stripe_filter(StripePackage package, const std::string& name, const std::string& summary);

/// Adds the parameters that all methods of the package accept.
void declare_runner_of(StripePackage package, Parameters& parameters);

}  // namespace sinoflow
