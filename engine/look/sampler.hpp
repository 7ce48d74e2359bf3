#pragma once

#include <functional>
#include <optional>

#include "engine/job/observer.hpp"
#include "engine/job/request.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/device/device.hpp"
#include "runtime/plan/plan.hpp"

namespace sinoflow::engine {

/// Looks at a few slices of what a pipeline makes.
struct Watch {
  Sample sample;
  /// The blocks may be of either pattern, and hold other slices too.
  /// Each worker has scratch for a line of floats.
  std::function<void(const ConstBlock&, const Context&)> see;
};

/// Fills `means` with the mean sinogram or slice of each of some ascending runs of rows.
Watch keep_rows(const std::vector<Range>& runs, std::span<float> means);

/// Copies as many rows as `slices` holds, from `first` on, as floats.
Watch copy_rows(std::size_t first, const Block& slices);

/// For a command that only looks. It measures the process, so call it once the scan is open.
Resources resources_for_look(const Request& request, const ScanLayout& scan,
                             const std::filesystem::path& scratch_folder);

inline constexpr const char* advice_to_crop = "Or crop the scan with the loader's 'preview'.";

/// Runs pipelines that write nothing, one after another, within one budget.
class Sampler {
 public:
  struct Outcome {
    SideOutputs side_outputs;
    std::vector<std::string> warnings;
    Bytes peak = 0;
    /// For each step.
    std::vector<bool> ran_on_device;
  };

  /// `held` is what the caller keeps between the runs. The observer hears only of progress. A `device` is the
  /// one that `resources` describe.
  Sampler(Resources resources, Bytes held, std::filesystem::path scratch_folder, Observer& observer,
          StopRequest stop, Device* device = nullptr);

  /// Out of `held`.
  MemoryBudget& held() { return held_; }

  /// The smallest budget for one run.
  Bytes least(Pipeline pipeline, const ScanLayout& scan, const std::optional<Sample>& watched) const;

  Outcome run(Pipeline pipeline, const Scan& scan, const std::optional<Watch>& watch) const;

 private:
  Resources resources_;
  MemoryBudget held_;
  std::filesystem::path scratch_folder_;
  Observer& observer_;
  StopRequest stop_;
  Device* device_;
};

}  // namespace sinoflow::engine
