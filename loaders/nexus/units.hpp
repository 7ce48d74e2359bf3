// Units of length and energy, as beamlines spell them.
#pragma once

#include <optional>
#include <string_view>

namespace sinoflow::loaders {

/// How many micrometres one `unit` is, or nothing where it is no known length.
std::optional<double> micrometres_in(std::string_view unit);

/// How many keV one `unit` is, or nothing where it is no known energy.
std::optional<double> kiloelectronvolts_in(std::string_view unit);

}  // namespace sinoflow::loaders
