#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>

#include "runtime/resume/remaining_work.hpp"
#include "runtime/run/reference_images.hpp"
#include "runtime/run/section_outputs.hpp"
#include "runtime/run/spectator.hpp"

namespace sinoflow {

/// Carries out one rank's share of a plan, section by section. It alone owns the source and the sinks.
/// All that it is given must outlive it.
class TaskRunner {
 public:
  /// `record` is filled in as the run goes. `gpu` is needed by a plan that uses a device, and `team` by one
  /// for several ranks.
  TaskRunner(const Plan& plan, const Scan& scan, Storage& storage, MemoryBudget& budget, Journal& journal,
             RunRecord& record, DeviceSide* gpu = nullptr, Team* team = nullptr);

  void run(Spectator& spectator);
  void run();

 private:
  /// Finds what earlier attempts have left, and what remains.
  void take_stock();
  void run_section(std::size_t index, const ReferenceImages& references, Spectator& spectator,
                   SectionRecord& record);
  void open_source(std::size_t index, Spectator& spectator);
  void open_store(std::size_t index);
  void run_probe(const SectionPlan& section, const PassPlan& probe, const ReferenceImages& references,
                 const std::function<void(const ConstBlock&)>& take = {});
  void run_sweep(const SectionPlan& section, const ReferenceImages& references, SectionRecord& record);
  void run_pass(std::size_t index, const ReferenceImages& references, SectionOutputs& outputs,
                Spectator& spectator, SectionRecord& record);
  /// The methods that a failure of the device may be due to.
  std::string suspects(const SectionPlan& section) const;
  void hand_off(std::size_t index);

  const Scan& scan_;
  Storage& storage_;
  Team alone_;
  Workers workers_;
  Surroundings run_;
  Inheritance inheritance_;
  std::vector<SectionWork> work_;
  /// By the section that will read them.
  std::map<std::size_t, std::unique_ptr<Source>> old_stores_;
  std::atomic<bool> has_repaired_scan_ = false;
  std::unique_ptr<Source> source_;
  /// What the next section will read.
  std::unique_ptr<Store> sink_;
};

}  // namespace sinoflow
