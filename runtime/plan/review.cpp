#include "runtime/plan/review.hpp"

#include <fmt/format.h>

#include <map>

#include "runtime/host/sizes.hpp"

namespace sinoflow {
namespace {

constexpr Bytes slow_spill_request = 1_MiB;
/// Below this a spill takes no time to speak of, however small its requests.
constexpr Bytes large_spill = 256_MiB;

void check_order_of_references(const Trace& trace) {
  const Step* outdater = nullptr;
  for (const TracedStep& step : trace) {
    if (step.needs.uses_references && outdater != nullptr) {
      throw Error(fmt::format("{}{} comes before {} on line {}, but does not change the darks and flats",
                              outdater->where.prefix(), outdater->name.method, step.step->name.method,
                              step.step->where.line),
                  "Put it after that step.");
    }
    if (step.needs.outdates_references) outdater = step.step;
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
          fmt::format("{}{}: its '{}' would clash with the '{}' of the step on line {}",
                      step.step->where.prefix(), step.step->name.method, name, taken, writer->where.line),
          "Give the two steps different names to write to.");
    }
    writers.emplace(name, step.step);
  }
}

void warn_of_steps(Plan& plan) {
  const Step* first_logarithm = nullptr;
  const Step* mover = nullptr;
  for (const TracedStep& step : plan.trace) {
    if (step.needs.uses_references && mover != nullptr) {
      plan.warnings.push_back(
          fmt::format("{} moves the pixels of the projections, but not of the dark and the flat; it does "
                      "better after {}",
                      mover->name.method, step.step->name.method));
    }
    if (step.needs.moves_pixels) mover = step.step;
    if (step.needs.takes_logarithm && first_logarithm != nullptr && first_logarithm->id != step.step->id) {
      plan.warnings.push_back(fmt::format("{} takes the logarithm, which {} on line {} has taken already",
                                          step.step->name.method, first_logarithm->name.method,
                                          first_logarithm->where.line));
    } else if (step.needs.takes_logarithm) {
      first_logarithm = step.step;
    }
    for (const std::string& warning : step.needs.warnings)
      plan.warnings.push_back(step.step->name.method + ": " + warning);
  }
  const auto has_result = [](const TracedStep& step) { return step.step->saved_as || !step.changes_data(); };
  if (plan.trace.empty() || !has_result(plan.trace.back())) {
    plan.warnings.push_back(
        fmt::format("what the last step, {}, gives is not kept; add 'save_result: true' to a method",
                    plan.trace.empty() ? "the loader" : plan.trace.back().step->name.method));
  }
}

void warn_of_slow_spills(Plan& plan) {
  for (std::size_t index = 0; index < plan.sections.size(); ++index) {
    const SectionPlan& section = plan.sections[index];
    if (!section.store || !section.store->transposes() || section.store->file_bytes() < large_spill) continue;
    if (section.is_sweep) continue;
    const Bytes request = section.pass.value().writing.block * section.store->piece_bytes(0);
    if (request >= slow_spill_request) continue;
    plan.warnings.push_back(
        fmt::format("section {} spills {} in requests of only {}; more memory would make it faster",
                    index + 1, format_size(section.store->file_bytes()), format_size(request)));
  }
}

}  // namespace

void check_steps_together(const Trace& trace) {
  check_order_of_references(trace);
  check_export_names(trace);
}

void add_warnings(Plan& plan) {
  warn_of_steps(plan);
  warn_of_slow_spills(plan);
}

}  // namespace sinoflow
