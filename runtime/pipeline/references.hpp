#pragma once

#include <optional>
#include <span>
#include <string>

#include "runtime/pipeline/pipeline.hpp"
#include "runtime/pipeline/written_step.hpp"

namespace sinoflow::inline runtime {

/// "${{step.side_outputs.name}}".
std::string to_text(const Reference& reference);

/// True for text that was meant as a reference, well formed or not.
bool resembles_reference(const Value& value);

/// The side output of one of the `earlier` steps that `reference` names, if there is one.
std::optional<Link> find_link(const Reference& reference, std::span<const Step> earlier);

/// The link for `value`, which resembles a reference and was given for `parameter`. `later` holds the step
/// itself and those after it. Throws ParameterError.
Link resolve_reference(const Parameter& parameter, const Value& value, std::span<const Step> earlier,
                       std::span<const WrittenStep> later);

/// The references to all published side outputs of a kind that `parameter` takes, as text.
std::vector<std::string> fitting_references(const Parameter& parameter, std::span<const Step> earlier);

/// Adds to the pipeline the steps that compute parameters of `step`, which is to follow them, and links those
/// parameters to them. `parameters` are the step's, and its arguments are complete.
void add_providers(Pipeline& pipeline, Step& step, const Parameters& parameters, const Registry& registry);

}  // namespace sinoflow::inline runtime
