#pragma once

#include <memory>
#include <string>

#include "engine/job/request.hpp"
#include "runtime/distributed/node_share.hpp"
#include "runtime/plan/plan.hpp"

namespace sinoflow::engine {

/// The GPU that a job will use, or why it has none.
class DeviceChoice {
 public:
  /// `spare_host_memory` is what the budget leaves beyond what the job needs in any case: starting
  /// CUDA must not be what breaks the bound. Throws Error where a GPU was demanded and cannot be had.
  /// The ranks of a node take its cards in turn, the least used first. Either all ranks get one, or none
  /// does.
  DeviceChoice(const DeviceOptions& options, Bytes spare_host_memory, Communicator& communicator,
               const NodeShare& node);

  /// Null for the CPU.
  Device* device() const { return device_.get(); }
  /// One line that says which, and why.
  std::string description(const Plan& plan) const;
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// Gives the job the device's memory, and takes the driver's share of the host's.
  void add_to(Resources& resources) const;

 private:
  static int choose_card(const DeviceOptions& options, Bytes spare_host_memory, std::size_t rank_on_node);
  void take_memory(const DeviceOptions& options, Bytes usable);

  std::unique_ptr<Device> device_;
  DeviceResources resources_;
  std::string card_;
  /// Where there is no device.
  std::string description_;
  std::vector<std::string> warnings_;
};

}  // namespace sinoflow::engine
