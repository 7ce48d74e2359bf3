#pragma once

#include "engine/job/request.hpp"
#include "formats/storage/inputs.hpp"

namespace sinoflow::engine {

/// Of the names, sizes and times of change of the scan's files, or of the values in its arrays.
std::string scan_fingerprint(const Request& request, const InputFiles& inputs);

}  // namespace sinoflow::engine
