#pragma once

#include <map>
#include <string>

#include "runtime/method/registry.hpp"

namespace sinoflow {

inline constexpr const char* loader_summary = "Load the projections, darks, flats and angles of a scan.";

/// By module, then by method. The loader has no entry.
using Catalogue = std::map<std::string, std::map<std::string, const MethodEntry*>>;

/// All that a pipeline may name.
Catalogue catalogue();

/// docs/methods.md.
std::string catalogue_as_markdown();

/// docs/pipeline.schema.json: a JSON Schema (draft 7) of a pipeline file.
std::string catalogue_as_schema();

}  // namespace sinoflow
