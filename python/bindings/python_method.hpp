#pragma once

#include <stop_token>

#include "python/bindings/values.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::python {

/// Adds the users' methods, each a `UserMethod` of _user_methods.py. Refuses a name that is taken.
///
/// `job` is handed to their calls. The arrays that they are shown keep it, since it has the scan's. A
/// KeyboardInterrupt in one is passed on to `stop`.
void register_methods(nb::handle methods, nb::handle job, const std::stop_source& stop, Registry& registry);

}  // namespace sinoflow::python
