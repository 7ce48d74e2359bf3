#pragma once

#include <map>
#include <string>

#include "runtime/method/registry.hpp"
#include "runtime/pipeline/written_step.hpp"

namespace sinoflow::cli {

inline constexpr const char* loader_summary = "Load the projections, darks, flats and angles of a scan.";

/// By module, then by method. The loader has no entry.
using Catalogue = std::map<std::string, std::map<std::string, const MethodEntry*>>;

/// All that a pipeline may name.
inline Catalogue catalogue() {
  Catalogue all;
  all[loader_name().module][loader_name().method] = nullptr;
  for (const MethodEntry& entry : Registry::global().entries()) {
    for (const MethodName& name : entry.about.names) all[name.module][name.method] = &entry;
  }
  return all;
}

/// docs/methods.md.
std::string catalogue_as_markdown();

/// A JSON Schema of the values that it takes, with its meaning and its default.
Value parameter_schema(const Parameter& parameter);

/// docs/pipeline.schema.json: a JSON Schema (draft 7) of a pipeline file.
std::string catalogue_as_schema();

}  // namespace sinoflow::cli
