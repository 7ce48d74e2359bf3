#pragma once

#include <functional>
#include <optional>

#include "engine/job/observer.hpp"
#include "engine/job/request.hpp"
#include "runtime/core/buffer.hpp"

namespace sinoflow::engine {

/// Looks at a few slices of what a pipeline makes.
struct Watch {
  Sample sample;
  /// The blocks may be of either pattern, and hold other slices too.
  std::function<void(const ConstBlock&)> see;
};

/// Fills `means` with the mean sinogram or slice of each of some ascending runs of rows.
Watch keep_rows(const std::vector<Range>& runs, std::span<float> means);

/// Runs pipelines that write nothing, one after another on the CPU, within one budget.
class Sampler {
 public:
  struct Outcome {
    SideOutputs side_outputs;
    std::vector<std::string> warnings;
  };

  /// It measures the process, so make it once the scan is open. `held` is what the caller keeps between the
  /// runs. The observer hears only of progress.
  Sampler(const Request& request, const ScanLayout& scan, Bytes held, std::filesystem::path scratch_folder,
          Observer& observer, std::stop_token stop);

  /// Out of `held`.
  MemoryBudget& held() { return held_; }

  /// The smallest budget for one run.
  Bytes least(Pipeline pipeline, const ScanLayout& scan, const std::optional<Sample>& watched) const;
  /// Refuses a smaller budget. `job` begins the sentence "... needs 1 GiB".
  void require(Bytes least, const std::string& job) const;

  Outcome run(Pipeline pipeline, const Scan& scan, const std::optional<Watch>& watch) const;

 private:
  Resources resources_;
  MemoryBudget held_;
  std::filesystem::path scratch_folder_;
  Observer& observer_;
  StopRequest stop_;
};

}  // namespace sinoflow::engine
