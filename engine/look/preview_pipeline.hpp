// Cuts a pipeline down to what one slice depends on.
#pragma once

#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow::engine {

/// The last one, or null.
const Step* reconstruction_of(const Pipeline& pipeline);

/// Takes out the saving, the steps that only serve it, and unused observers. After the reconstruction it ends
/// the pipeline, with a warning, at the first step that needs the whole volume.
void trim_for_preview(Pipeline& pipeline, const Volume& scan);

/// The steps up to the observer `last`, without the unused observers among them.
Pipeline pipeline_up_to(Pipeline pipeline, std::size_t last);

/// Puts the side outputs of step `index` in place of the references to them, and takes the step out.
/// Parameters whose values are not among `answers` get their defaults, which serves for planning.
void put_in_answers(Pipeline& pipeline, std::size_t index, const std::map<std::string, Value>& answers);

}  // namespace sinoflow::engine
