#pragma once

#include "python/bindings/values.hpp"

namespace sinoflow::python {

/// Adds `Task`: one call of the engine, which one thread makes while another watches it.
void bind_task(nb::module_& module);

}  // namespace sinoflow::python
