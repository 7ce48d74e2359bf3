#pragma once

#include <string>

#include "runtime/plan/plan.hpp"

namespace sinoflow::engine {

/// The version of the keys of `plan --json`.
inline constexpr int plan_format_version = 1;

/// What `plan` prints.
std::string plan_as_text(const Plan& plan);

/// What `plan --json` prints.
Value plan_as_value(const Plan& plan);

/// "Section 1 of 2, by sinogram: normalize, recon".
std::string section_title(const Plan& plan, std::size_t section);

/// One line, for a plan that has a sweep.
std::string sweep_as_text(const Plan& plan);
/// Null for a plan that has none.
Value sweep_as_value(const Plan& plan);

}  // namespace sinoflow::engine
