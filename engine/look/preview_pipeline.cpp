#include "engine/look/preview_pipeline.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/pipeline/declared.hpp"
#include "runtime/pipeline/pipeline.hpp"
#include "runtime/plan/trace.hpp"

namespace sinoflow::engine {
namespace {

/// Of the steps before `end`.
void erase_idle_steps(Pipeline& pipeline, std::size_t end) {
  for (std::size_t index = end; index-- > 0;) {
    Step& step = pipeline.steps[index];
    step.saved_as.reset();
    // A rescaling counts where a step that stays works on its result.
    const bool is_last = index + 1 == pipeline.steps.size();
    if (first_user_of(pipeline, index) == nullptr &&
        (only_observes(*step.entry) || is_exporter(*step.entry) ||
         (is_last && only_serves_export(*step.entry))))
      erase_step(pipeline, index);
  }
}

bool needs_whole_volume(const TracedStep& step) {
  if (!step.changes_data()) return step.gives_answer() && !step.needs.sample;
  return step.output().shape.rows != step.input.shape.rows ||
         (step.needs.pattern == Pattern::projection && !step.needs.row_reach);
}

}  // namespace

const Step* reconstruction_of(const Pipeline& pipeline) {
  const auto last = std::find_if(pipeline.steps.rbegin(), pipeline.steps.rend(),
                                 [](const Step& step) { return step.entry->about.is_reconstruction; });
  return last == pipeline.steps.rend() ? nullptr : &*last;
}

void trim_for_preview(Pipeline& pipeline, const Volume& scan) {
  erase_idle_steps(pipeline, pipeline.steps.size());
  const Trace trace = trace_pipeline(pipeline, scan, false);
  const auto first = std::ranges::find_if(
      trace, [](const TracedStep& step) { return step.input.is_reconstructed && needs_whole_volume(step); });
  if (first == trace.end()) return;
  pipeline.warnings.push_back(fmt::format("{}the preview ends before {}, which needs the whole volume",
                                          first->step->where.prefix(), first->step->name.method));
  pipeline.steps.resize(first - trace.begin());
  erase_idle_steps(pipeline, pipeline.steps.size());
}

Pipeline pipeline_up_to(Pipeline pipeline, std::size_t last) {
  pipeline.steps.resize(last + 1);
  erase_idle_steps(pipeline, last);
  return pipeline;
}

void put_in_answers(Pipeline& pipeline, std::size_t index, const std::map<std::string, Value>& answers) {
  const auto refers = [index](const Argument& argument) {
    return argument.link && argument.link->step == index;
  };
  for (Step& step : pipeline.steps) {
    for (Argument& argument : step.arguments) {
      const auto answer = refers(argument) ? answers.find(argument.link.value().side_output) : answers.end();
      if (answer != answers.end()) argument = {argument.parameter, answer->second};
    }
    std::erase_if(step.arguments, refers);
  }
  erase_step(pipeline, index);
}

}  // namespace sinoflow::engine
