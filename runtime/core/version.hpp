#pragma once

#include <string_view>

namespace sinoflow::inline runtime {

std::string_view version();

}  // namespace sinoflow::inline runtime
