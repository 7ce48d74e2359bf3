#pragma once

#include <string_view>

namespace sinoflow {

std::string_view version();

}  // namespace sinoflow
