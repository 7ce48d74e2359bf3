#pragma once

#include <memory>

#include "engine/job/request.hpp"

namespace sinoflow::engine {

/// The scan of a request, as the parameters of a `loader` step select it.
std::shared_ptr<const Scan> open_requested_scan(const Request& request, const Value& loader);

/// False for a `Scan` that the caller has opened.
bool can_open_rows(const Request& request);

/// The same scan again, but only some `rows` of its volume `whole`.
std::shared_ptr<const Scan> open_requested_rows(const Request& request, const Value& loader,
                                                const Volume& whole, Range rows);

}  // namespace sinoflow::engine
