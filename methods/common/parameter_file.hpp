#pragma once

#include <string>

namespace sinoflow {

/// The short text file that `parameter` names, as UTF-8 with plain line ends. Throws Error, with `hint`
/// where the file cannot be read.
std::string read_parameter_file(const std::string& parameter, const std::string& path,
                                const std::string& hint);

}  // namespace sinoflow
