#pragma once

#include <functional>
#include <map>
#include <memory>

#include "runtime/run/reference_images.hpp"
#include "runtime/run/storage.hpp"

namespace sinoflow {

/// Carries out a plan, section by section. It alone owns the source and the sinks.
///
/// All that it is given must outlive it. Destroying it after a failure removes whatever was left unfinished.
class TaskRunner {
 public:
  /// `record` is filled in as the run goes. `gpu` is needed by a plan that uses a device.
  TaskRunner(const Plan& plan, const Scan& scan, Storage& storage, MemoryBudget& budget, Journal& journal,
             RunRecord& record, DeviceSide* gpu = nullptr);

  void run();

 private:
  void run_section(std::size_t index, const ReferenceImages& references, SectionRecord& record);
  void run_probe(const SectionPlan& section, const PassPlan& probe, const ReferenceImages& references,
                 const std::function<void(const ConstBlock&)>& take = {});
  void run_sweep(const SectionPlan& section, const ReferenceImages& references, SectionRecord& record);
  void run_pass(const PassPlan& pass, const ReferenceImages& references, SectionRecord& record);
  void open_sinks(const SectionPlan& section);
  void write_block(const PassPlan& pass, const ConstBlock& block);
  void write_output(const Output& output, const ConstBlock& block);
  void finish_sinks();
  /// The methods that a failure of the device may be due to.
  std::string suspects(const SectionPlan& section) const;
  void hand_off();

  const Scan& scan_;
  Storage& storage_;
  Workers workers_;
  Surroundings run_;
  std::unique_ptr<Source> source_;
  /// What the next section will read.
  std::unique_ptr<Store> sink_;
  /// The saved result that it is, if it is one.
  std::optional<Output> sink_output_;
  /// The other files that this section writes.
  std::map<Output, std::unique_ptr<Sink>> outputs_;
};

}  // namespace sinoflow
