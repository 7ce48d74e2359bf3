#pragma once

#include <map>
#include <string>

namespace sinoflow::inline formats {

/// The settings in one section of the AWS tools' `config` or `credentials`, by names in lower case. One that
/// is indented below another, as `endpoint_url` below `s3 =`, is named `s3.endpoint_url`.
std::map<std::string, std::string> settings_in_section(std::string_view text, std::string_view section);

}  // namespace sinoflow::inline formats
