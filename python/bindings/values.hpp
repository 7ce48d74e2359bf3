// Between Python's objects and the engine's values and errors.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <string>

#include "engine/job/fault.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/value.hpp"

namespace sinoflow::python {

namespace nb = nanobind;

/// As Python does with the names of files, so that any path survives both ways.
std::string to_text(nb::handle text);
nb::str from_text(const std::string& text);

/// Of None, numbers, text, lists and dictionaries with text as keys. All its parts get the place `where`.
Value to_value(nb::handle object, const Location& where = {});
nb::object from_value(const Value& value);

/// A reference that may be copied and dropped without the GIL.
using SharedObject = std::shared_ptr<PyObject>;
SharedObject share(nb::handle object);

/// Does `work` without the GIL. Whatever fails becomes an Error with the command's message.
template <class Work>
auto without_gil(Work work) try {
  const nb::gil_scoped_release released;
  return work();
} catch (const std::exception&) {
  throw Error(engine::current_fault({}).message);
}

/// Adds the class `Error`, which that exception becomes.
void bind_error(nb::module_& module);

}  // namespace sinoflow::python
