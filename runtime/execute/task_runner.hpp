#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>

#include "runtime/execute/block_observer.hpp"
#include "runtime/execute/reference_images.hpp"
#include "runtime/execute/remaining_work.hpp"
#include "runtime/execute/result_cache.hpp"
#include "runtime/execute/section_outputs.hpp"

namespace sinoflow::inline runtime {

/// Carries out one rank's share of a plan, section by section. It alone owns the source and the sinks.
/// All that it is given must outlive it, and one thread makes, runs and destroys it.
class TaskRunner {
 public:
  /// `record` is filled in as the run goes. `gpu` is needed by a plan that uses a device, and `communicator`
  /// by one for several ranks.
  TaskRunner(const Plan& plan, const Scan& scan, RunStorage storage, MemoryBudget& budget,
             RunObserver& observer, RunRecord& record, DeviceSide* gpu = nullptr,
             Communicator* communicator = nullptr);

  void run(BlockObserver& block_observer);
  void run() {
    BlockObserver none;
    run(none);
  }

 private:
  /// Finds what earlier attempts have left, and what remains.
  void find_remaining_work();
  void run_section(std::size_t index, const ReferenceImages& references, BlockObserver& block_observer,
                   SectionRecord& record);
  void open_source(std::size_t index, BlockObserver& block_observer);
  void open_store(std::size_t index);
  void run_probe(const SectionPlan& section, const PassPlan& probe, const ReferenceImages& references,
                 const std::function<void(const ConstBlock&)>& take = {});
  void run_branches(const SectionPlan& section, const ReferenceImages& references, SectionRecord& record);
  void run_pass(std::size_t index, const ReferenceImages& references, SectionOutputs& outputs,
                BlockObserver& block_observer, SectionRecord& record);
  /// The methods that a failure of the device may be due to.
  std::string methods_in_flight(const SectionPlan& section) const;
  void hand_off(std::size_t index);

  const Scan& scan_;
  RunStorage storage_;
  Communicator alone_;
  Workers workers_;
  IoPool io_pool_;
  TimeAccount time_;
  RunContext run_;
  ResumedWork resumed_;
  std::vector<SectionWork> work_;
  /// By the section that will read them.
  std::map<std::size_t, std::unique_ptr<Source>> old_stores_;
  std::atomic<bool> has_repaired_scan_ = false;
  std::unique_ptr<Source> source_;
  /// What the next section will read.
  std::unique_ptr<Store> sink_;
  std::optional<ResultCache> cache_;
};

}  // namespace sinoflow::inline runtime
