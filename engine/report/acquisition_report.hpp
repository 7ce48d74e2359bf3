// What a run has found out about its scan, and what it has taken from the file.
#pragma once

#include "engine/look/pipeline_survey.hpp"
#include "runtime/execute/run_observer.hpp"

namespace sinoflow::engine {

/// The key `acquisition` of report.json. `finding` is null for a pipeline without one of our finders.
Value acquisition_report(const Plan& plan, const SideOutputs& known, const Finding* finding);

struct Fact {
  std::string name;
  std::string value;
};

/// The same for people.
std::vector<Fact> acquisition_facts(const Value& report);

}  // namespace sinoflow::engine
