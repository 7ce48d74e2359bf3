// How a pipeline file says that a parameter is swept.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "runtime/pipeline/read.hpp"

namespace sinoflow::engine {

inline constexpr YamlTag sweep_list_tag{"!Sweep", Value::Kind::list, "[a, b, c]"};
inline constexpr std::array sweep_tags{
    sweep_list_tag, YamlTag{"!SweepRange", Value::Kind::map, "{start: a, stop: b, step: c}"}};

/// As `parse_pipeline`, but one parameter may have one of those tags. JSON has no tags, so there a list or a
/// range in place of a single value is the mark. Its step comes once for each value.
Pipeline parse_with_sweep(std::string_view text, const std::string& file_name, const Registry& registry,
                          std::span<const Override> overrides = {});
Pipeline parse_with_sweep(YamlDocument document, const Registry& registry,
                          std::span<const Override> overrides);

/// For `pipeline_to_yaml`: the swept step stands once again, with its values in a tagged list.
Pipeline with_sweep_as_written(Pipeline pipeline);

}  // namespace sinoflow::engine
