#pragma once

#include "python/bindings/values.hpp"

namespace sinoflow::python {

/// Adds `ArrayAllowance`: a context in which NumPy's new arrays share a bound, past which they are refused.
void bind_array_allowance(nb::module_& module);

}  // namespace sinoflow::python
