// NumPy's C interface. Unlike nanobind's arrays, it describes those of any byte order and alignment.
#pragma once

#include <nanobind/nanobind.h>

#define NPY_NO_DEPRECATED_API NPY_1_22_API_VERSION
#define NPY_TARGET_VERSION NPY_1_22_API_VERSION
// Each source that includes this has a table of its own, which `import_numpy` fills.
#include <numpy/arrayobject.h>

namespace sinoflow::python {

static inline void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nanobind::python_error();
}

}  // namespace sinoflow::python
