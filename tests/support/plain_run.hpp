#pragma once

#include <map>
#include <vector>

#include "runtime/pipeline/pipeline.hpp"
#include "tests/support/array_scan.hpp"

namespace sinoflow::testing {

struct PlainOutcome {
  /// After each step.
  std::vector<Array> volumes;
  SideOutputs side_outputs;
};

/// Where the methods run that can do both.
enum class Side { host, device };

/// What a pipeline means: each step in turn on the whole volume, with no planner, probes, windows or stores.
PlainOutcome run_plainly(const Pipeline& pipeline, const ArrayScan& scan, Side side = Side::host);

/// Expects a run's side outputs, and its saved results by name, to be those of the plain run, bit for bit.
void expect_as_plain_run(const Pipeline& pipeline, const ArrayScan& scan, const SideOutputs& side_outputs,
                         const std::map<std::string, Array>& results, Side side = Side::host);

}  // namespace sinoflow::testing
