#include "engine/run/agreement.hpp"

#include <fmt/format.h>

#include <array>

#include "engine/report/plan_report.hpp"
#include "runtime/core/hash.hpp"
#include "runtime/core/version.hpp"

namespace sinoflow {

void agree_on(Resources& resources, const Request& request, Communicator& communicator,
              const NodeShare& node) {
  if (communicator.size() == 1) return;
  resources.threads =
      communicator.all_reduce_min(threads_within_ulimit(request.threads.value_or(node.cores)));
  if (request.max_memory.kind == MemoryChoice::Kind::available) {
    const MemoryLimit limit = available_memory(Host::current(), node.ranks);
    resources.max_memory = limit.bytes;
    resources.memory_origin = "the budget, which comes from " + limit.origin + ", is";
  }
  if (resources.max_memory) resources.max_memory = communicator.all_reduce_min(*resources.max_memory);
  resources.library_allowance = communicator.all_reduce_max(resources.library_allowance);
  resources.opening_peak = communicator.all_reduce_max(resources.opening_peak);
  resources.can_spill = communicator.all_reduce_and(resources.can_spill);
}

void agree_on(Machine& machine, Communicator& communicator, const NodeShare& node) {
  if (machine.available) {
    machine.available = available_memory(Host::current(), node.ranks);
    machine.available->bytes = communicator.all_reduce_min(machine.available->bytes);
  }
  machine.output_disk.free = communicator.all_reduce_min(machine.output_disk.free);
  machine.scratch_disk.free = communicator.all_reduce_min(machine.scratch_disk.free);
  // All ranks see the disk of the results. Any other is taken to be a node's own.
  const bool is_shared =
      !communicator.all_reduce_and(machine.scratch_disk.device != machine.output_disk.device);
  if (is_shared) machine.scratch_disk.device = machine.output_disk.device;
  machine.scratch_users = is_shared ? communicator.size() : communicator.all_reduce_max(node.ranks);
}

void require_same(const std::string& text, const std::string& what, const std::string& hint,
                  Communicator& communicator) {
  const std::string first = communicator.broadcast(text);
  if (text != first)
    throw Error(fmt::format("its {} is {}, but that of rank 0 is {}", what, text, first), hint);
}

std::string kinds_of_limits(const Request& request) {
  constexpr std::array budgets{"no --max-memory", "--max-memory least", "--max-memory SIZE"};
  constexpr std::array devices{"auto", "cpu", "cuda"};
  return fmt::format("{} with --device {}", budgets.at(static_cast<std::size_t>(request.max_memory.kind)),
                     devices.at(static_cast<std::size_t>(request.device.kind)));
}

std::string plan_fingerprint(const Plan& plan) {
  std::string text = std::string(version()) + plan_as_text(plan);
  for (const SectionPlan& section : plan.sections) {
    for (const Share& share : section.shares)
      text += fmt::format(" {} {} {}", share.slices.end, share.input.begin, share.input.end);
  }
  return fmt::format("{:016x}", stable_hash(text));
}

}  // namespace sinoflow
