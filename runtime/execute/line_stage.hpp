#pragma once

#include <vector>

#include "runtime/execute/stage.hpp"

namespace sinoflow {

/// Takes each line through a run of operations while it is in the cache, so that they share one pass over
/// memory.
class LineStage : public Stage {
 public:
  LineStage(const StagePlan& plan, const StageSetting& setting);

  void run(const Block& input, const Block& output) override;
  void finish() override;

 private:
  struct Operation {
    LineOperation plan;
    std::unique_ptr<LiveMethod> live;
    LineMethod* method = nullptr;
    /// The last one that writes a new line, and so the one to write it to the output.
    bool writes_output = false;
  };

  /// What one worker has seen of one operation.
  struct alignas(cache_line) WorkerTotals {
    double sampled_seconds = 0;
    ValueCounts value_counts;
  };

  void run_line(std::byte* input, std::byte* output, Line line, bool is_timed);
  void record_times(Range slices, double seconds);
  WorkerTotals& totals_of(std::size_t worker, std::size_t operation) {
    return totals_[worker * operations_.size() + operation];
  }

  const StagePlan& plan_;
  RunContext run_;
  std::span<std::byte> scratch_;
  const Range& own_;
  std::vector<Operation> operations_;
  std::vector<WorkerTotals> totals_;
  std::size_t values_ = 0;
};

}  // namespace sinoflow
