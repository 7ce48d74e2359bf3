#include "cli/run/agreement.hpp"

#include <fmt/format.h>

#include <array>

#include "runtime/core/hash.hpp"
#include "runtime/core/version.hpp"
#include "runtime/report/plan_report.hpp"

namespace sinoflow {

void agree_on(Resources& resources, const JobOptions& options, Team& team, const NodeShare& node) {
  if (team.size() == 1) return;
  resources.threads = team.least(threads_within_ulimit(options.threads.value_or(node.cores)));
  if (options.max_memory.kind == MemoryChoice::Kind::available) {
    const MemoryLimit limit = available_memory(Host::current(), node.ranks);
    resources.max_memory = limit.bytes;
    resources.memory_origin = "the budget, which comes from " + limit.origin + ", is";
  }
  if (resources.max_memory) resources.max_memory = team.least(*resources.max_memory);
  resources.library_allowance = team.most(resources.library_allowance);
  resources.opening_peak = team.most(resources.opening_peak);
  resources.can_spill = team.all(resources.can_spill);
}

void agree_on(Machine& machine, Team& team, const NodeShare& node) {
  if (machine.available) {
    machine.available = available_memory(Host::current(), node.ranks);
    machine.available->bytes = team.least(machine.available->bytes);
  }
  machine.output_disk.free = team.least(machine.output_disk.free);
  machine.scratch_disk.free = team.least(machine.scratch_disk.free);
  // All ranks see the disk of the results. Any other is taken to be a node's own.
  const bool is_shared = !team.all(machine.scratch_disk.device != machine.output_disk.device);
  if (is_shared) machine.scratch_disk.device = machine.output_disk.device;
  machine.scratch_users = is_shared ? team.size() : team.most(node.ranks);
}

void require_same(const std::string& text, const std::string& what, const std::string& mend, Team& team) {
  const std::string first = team.from_leader(text);
  if (text != first)
    throw Error(fmt::format("its {} is {}, but that of rank 0 is {}", what, text, first), mend);
}

std::string kinds_of_limits(const JobOptions& options) {
  constexpr std::array budgets{"no --max-memory", "--max-memory least", "--max-memory SIZE"};
  constexpr std::array devices{"auto", "cpu", "cuda"};
  return fmt::format("{} with --device {}", budgets.at(static_cast<std::size_t>(options.max_memory.kind)),
                     devices.at(static_cast<std::size_t>(options.device.kind)));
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
