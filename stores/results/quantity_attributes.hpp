#pragma once

#include "runtime/core/quantity.hpp"
#include "runtime/core/value.hpp"

namespace sinoflow::stores {

/// Texts and real numbers, under the names of the CF conventions, which readers such as xarray follow.
inline Value::Map attributes_of(const Quantity& quantity) {
  Value::Map attributes;
  if (!quantity.unit.empty()) attributes.push_back({"units", quantity.unit});
  if (quantity.packing) {
    attributes.push_back({"scale_factor", quantity.packing->scale});
    attributes.push_back({"add_offset", quantity.packing->offset});
  }
  return attributes;
}

}  // namespace sinoflow::stores
