#pragma once

#include <gmock/gmock.h>

#include <string>

#include "runtime/core/error.hpp"
#include "runtime/core/function_ref.hpp"

namespace sinoflow::testing {

/// The message of the Error that `action` throws, to match with HasSubstr.
inline std::string error_of(FunctionRef<void()> action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was refused)";
}

}  // namespace sinoflow::testing
