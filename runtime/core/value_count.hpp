#pragma once

#include "runtime/core/value.hpp"

namespace sinoflow {

/// Itself and all that it holds, at any depth. The limits on YAML and JSON documents are in this measure.
inline std::size_t values_within(const Value& value) {
  std::size_t count = 1;
  if (value.kind() == Value::Kind::list) {
    for (const Value& item : value.list()) count += values_within(item);
  } else if (value.kind() == Value::Kind::map) {
    for (const Value::Entry& entry : value.map()) count += values_within(entry.value);
  }
  return count;
}

}  // namespace sinoflow
