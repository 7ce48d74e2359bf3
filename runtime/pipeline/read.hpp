#pragma once

#include <span>
#include <string>
#include <string_view>

#include "runtime/pipeline/dialect.hpp"
#include "runtime/pipeline/overrides.hpp"
#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow::inline runtime {

/// The end of a warning.
inline constexpr const char* sees_raw_data =
    " comes first, so it sees raw data; it does better after the flat-field correction";

/// Reads a pipeline, YAML or JSON, and checks all that needs no scan, but for the loader's parameters.
/// Throws Error, with the place and a hint. `file_name` is for messages. The registry outlives the pipeline.
Pipeline parse_pipeline(std::string_view text, const std::string& file_name, const Registry& registry,
                        std::span<const Override> overrides = {}, const Dialect& dialect = {});

/// The same from a list of steps, each a map as in a file.
Pipeline parse_pipeline(YamlDocument document, const Registry& registry, std::span<const Override> overrides,
                        const Dialect& dialect);

/// For steps that the program has made itself.
Pipeline build_pipeline(const Value& steps, const Registry& registry);

}  // namespace sinoflow::inline runtime
