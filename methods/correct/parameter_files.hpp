#pragma once

#include <string>

#include "runtime/core/value.hpp"

namespace sinoflow::methods {

/// The parameters `xcenter`, `ycenter` and `list_fact` from Discorpy's text file, in which each line ends
/// with one number. Blank lines and comments after `#` do not count. Throws ParameterError for
/// `metadata_path`.
Value::Map read_distortion_file(const std::string& path);

/// `seam_index` and `blending_width`, from lines of a name and an integer.
/// Lines with other names are passed over. A parameter that is missing is null.
Value::Map read_seam_file(const std::string& path);

}  // namespace sinoflow::methods
