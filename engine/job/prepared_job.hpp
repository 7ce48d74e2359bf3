#pragma once

#include "engine/job/opening.hpp"
#include "formats/storage/inputs.hpp"
#include "runtime/pipeline/pipeline.hpp"
#include "stores/early_work.hpp"

namespace sinoflow::engine {

struct Finding;

/// A scan that is opened once for several runs in this process, with what each is to do.
struct PreparedJob {
  /// Calls `open` within the request's budget. It gives the scan, whose files are noted.
  PreparedJob(const Request& request, Pipeline its_pipeline, FunctionRef<std::shared_ptr<const Scan>()> open);
  /// Opens the request's scan with the pipeline's loader.
  PreparedJob(const Request& request, const Pipeline& its_pipeline);

  /// `request` with a copy of this. What the process has gained since `resident` counts as what any run adds.
  Request in(Request request) const;

  Pipeline pipeline;
  std::shared_ptr<const Scan> scan;
  std::shared_ptr<const InputFiles> inputs;
  Opening opening;
  /// Of the process, before its first run.
  Bytes resident = 0;
  /// As `RunIdentity::scan`.
  std::string fingerprint;
  /// Its run is one of several that a command has started, in a folder that the user has not named.
  bool is_part = false;
  /// In place of a survey.
  std::shared_ptr<const Finding> finding;
  stores::EarlyWork early;
};

}  // namespace sinoflow::engine
