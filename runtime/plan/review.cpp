#include "runtime/plan/review.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "runtime/host/sizes.hpp"

namespace sinoflow::inline runtime {
namespace {

constexpr Bytes slow_spill_request = 256_KiB;
/// Below this a spill takes no time to speak of, however small its requests.
constexpr Bytes large_spill = 256_MiB;

void check_order_of_references(const Trace& trace) {
  const Step* invalidating = nullptr;
  for (const TracedStep& step : trace) {
    if (step.needs.uses_references && invalidating != nullptr) {
      throw Error(fmt::format("{}{} comes before {} {}, but does not change the darks and flats",
                              invalidating->where.prefix(), invalidating->name.method, step.step->name.method,
                              step.step->where.in_words()),
                  "Put it after that step.");
    }
    if (step.needs.outdates_references) invalidating = step.step;
  }
}

void check_logarithms(const Trace& trace) {
  const Step* first = nullptr;
  for (const TracedStep& step : trace) {
    if (!step.needs.takes_logarithm) continue;
    if (trace.front().input.is_logarithmic) {
      throw Error(
          fmt::format("{}{} takes the logarithm, but the loader says that the scan holds line integrals",
                      step.step->where.prefix(), step.step->name.method),
          "Remove the step, or switch its 'minus_log' or 'neglog' off.");
    }
    // Branches share their id.
    if (first != nullptr && first->id != step.step->id) {
      throw Error(
          fmt::format("{}{} takes the logarithm, which {} {} has taken already", step.step->where.prefix(),
                      step.step->name.method, first->name.method, first->where.in_words()),
          "Remove one of the two, or switch its 'minus_log' or 'neglog' off.");
    }
    first = step.step;
  }
}

/// A side output that no step uses, because a later one was given the value by hand.
bool is_overridden(const Trace& trace, std::size_t index) {
  const auto uses_side_output = [&](const TracedStep& step) {
    return std::ranges::any_of(step.step->arguments, [&](const Argument& argument) {
      return argument.link && argument.link->step == index;
    });
  };
  return trace[index].gives_answer() && std::ranges::none_of(trace, uses_side_output) &&
         std::ranges::any_of(std::span(trace).subspan(index), &TracedStep::changes_data);
}

void check_objections(const Trace& trace) {
  for (std::size_t index = 0; index < trace.size(); ++index) {
    const Step& step = *trace[index].step;
    const std::optional<Error>& objection = trace[index].needs.objection;
    if (!objection || trace[index].is_trial || is_overridden(trace, index)) continue;
    on_behalf_of(step, [&] { throw Error(*objection); });
  }
}

void check_export_names(const Trace& trace) {
  std::map<std::string, const Step*> writers;
  for (const TracedStep& step : trace) {
    if (step.kind != StepKind::exporter) continue;
    const std::string name = step.exporter().describe().name;
    if (name.starts_with(std::string(unfinished_folder) + "/")) {
      throw Error(fmt::format("{}{}: '{}' is the run's own folder, and is removed at its end",
                              step.step->where.prefix(), step.step->name.method, unfinished_folder),
                  "Choose another name.");
    }
    for (const auto& [taken, writer] : writers) {
      if (!(name + "/").starts_with(taken + "/") && !taken.starts_with(name + "/")) continue;
      throw Error(
          fmt::format("{}{}: its '{}' would clash with the '{}' of the step {}", step.step->where.prefix(),
                      step.step->name.method, name, taken, writer->where.in_words()),
          "Give the two steps different names to write to.");
    }
    writers.emplace(name, step.step);
  }
}

void warn_of_steps(Plan& plan) {
  const Step* moving = nullptr;
  for (const TracedStep& step : plan.trace) {
    if (step.needs.uses_references && moving != nullptr) {
      plan.warnings.push_back(
          fmt::format("{} moves the pixels of the projections, but not of the dark and the flat; it does "
                      "better after {}",
                      moving->name.method, step.step->name.method));
    }
    if (step.needs.moves_pixels) moving = step.step;
    if (const std::optional<Error>& objection = step.needs.objection)
      plan.warnings.push_back(step.step->name.method + ": " + objection->cause());
    for (const std::string& warning : step.needs.warnings)
      plan.warnings.push_back(step.step->name.method + ": " + warning);
  }
  if (plan.trace.empty() || (plan.trace.back().changes_data() && !plan.trace.back().step->saved_as)) {
    plan.warnings.push_back(
        fmt::format("what the last step, {}, gives is not kept; add 'save_result: true' to a method",
                    plan.trace.empty() ? "the loader" : plan.trace.back().step->name.method));
  }
}

void warn_of_slow_spills(Plan& plan) {
  for (std::size_t index = 0; index < plan.sections.size(); ++index) {
    const SectionPlan& section = plan.sections[index];
    if (!section.store || !section.store->transposes() || section.store->file_bytes() < large_spill) continue;
    if (!section.pass) continue;
    const Bytes request = section.pass->writing.block * section.store->piece_bytes(0);
    if (request >= slow_spill_request) continue;
    plan.warnings.push_back(
        fmt::format("section {} spills {} in requests of only {}; more memory would make it faster",
                    index + 1, format_size(section.store->file_bytes()), format_size(request)));
  }
}

}  // namespace

void check_steps_together(const Trace& trace) {
  check_order_of_references(trace);
  check_logarithms(trace);
  check_objections(trace);
  check_export_names(trace);
}

void add_warnings(Plan& plan) {
  warn_of_steps(plan);
  warn_of_slow_spills(plan);
}

}  // namespace sinoflow::inline runtime
