#include "engine/run/run_setup.hpp"

#include <fmt/format.h>

#include <array>

#include "engine/job/preflight.hpp"
#include "engine/job/prepared_job.hpp"
#include "engine/job/process_resources.hpp"
#include "engine/job/scan_fingerprint.hpp"
#include "engine/report/plan_report.hpp"
#include "runtime/core/hash.hpp"
#include "runtime/core/version.hpp"
#include "runtime/distributed/node_share.hpp"
#include "runtime/host/small_files.hpp"
#include "stores/checkpoint/resume_state.hpp"

namespace sinoflow::engine {
namespace {

/// From what a rank would have alone. What the flags give is for each rank, and the rest is divided.
void agree_on(Resources& resources, const Request& request, Communicator& communicator,
              const NodeShare& node) {
  if (communicator.size() == 1) return;
  resources.threads =
      communicator.all_reduce_min(threads_within_ulimit(request.threads.value_or(node.cores)));
  if (request.max_memory.kind == MemoryChoice::Kind::available)
    take_as_budget(available_memory(Host::current(), node.ranks), resources);
  if (resources.max_memory) resources.max_memory = communicator.all_reduce_min(*resources.max_memory);
  resources.library_allowance = communicator.all_reduce_max(resources.library_allowance);
  resources.opening_peak = communicator.all_reduce_max(resources.opening_peak);
  for (bool* const choice :
       {&resources.can_spill, &resources.thickens_reads, &resources.caches_results, &resources.maps_results})
    *choice = communicator.all_reduce_and(*choice);
  resources.waiting_requests = communicator.all_reduce_min(resources.waiting_requests);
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

/// Ranks that differed in this, or in the plan, would not send what the others wait for.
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

}  // namespace

RunSetup::RunSetup(Job& job, Communicator& communicator, std::size_t launched_ranks, Observer& observer,
                   const StopRequest& stop)
    : request_(job.request()), job_(job), communicator_(communicator), identity_(RunIdentity::of(job)) {
  const Volume& scan = job.scan().layout().volume;
  const std::string same_arguments = "Give all ranks the same files and flags.";
  require_same(identity_.pipeline, "pipeline's fingerprint", same_arguments, communicator);
  require_same(fmt::format("{} x {} x {}", scan.shape.angles, scan.shape.rows, scan.shape.columns), "scan",
               same_arguments, communicator);
  require_same(kinds_of_limits(request_), "choice", same_arguments, communicator);
  if (communicator.is_root()) {
    identity_.scan =
        request_.prepared ? request_.prepared->fingerprint : scan_fingerprint(request_, job.inputs());
    folder_.emplace(request_).require_same_run(identity_);
    folder_->drop_outdated_work(identity_);
  }
  path_ = communicator.broadcast(folder_ ? folder_->path() : "");
  if (communicator.all_reduce_and(!folder_ || folder_->is_finished())) return;
  // First, since the leftovers of a killed run may be what fills the disk.
  clear_leftovers();
  make_plan(launched_ranks, observer, stop);
  create_folder();
  survey_.value().explain_refusal(path_);
}

void RunSetup::clear_leftovers() {
  std::string names;
  if (folder_) {
    folder_->clear_leftovers();
    for (const std::string& name : stores::scratch_names(folder_->earlier().value_or(stores::ResumeState{})))
      names += name + "/";
  }
  names = communicator_.broadcast(names);
  const std::vector<std::string_view> spared = split_at(names, '/');
  if (request_.reslice_dir) sweep_temporary_files(*request_.reslice_dir, {spared.begin(), spared.end()});
  communicator_.barrier();
}

void RunSetup::make_plan(std::size_t launched_ranks, Observer& observer, const StopRequest& stop) {
  const NodeShare node = share_of_node(communicator_);
  const std::filesystem::path scratch_folder = request_.reslice_dir.value_or(path_);
  const auto agreed_resources = [&] {
    Resources resources = job_.resources(scratch_folder, launched_ranks);
    agree_on(resources, request_, communicator_, node);
    return resources;
  };
  survey_.emplace(job_, agreed_resources(), observer, stop).run(communicator_);
  Resources resources = agreed_resources();
  resources.resumes = communicator_.all_reduce_and(!folder_ || folder_->earlier());
  device_.emplace(job_.choose_device(resources, communicator_, node));

  Machine machine{path_, scratch_folder, job_.limit_on_given_budget()};
  const Bytes reusable = communicator_.all_reduce_max(folder_ ? folder_->reusable_bytes() : 0);
  const Bytes reusable_scratch =
      communicator_.all_reduce_max(folder_ ? folder_->reusable_scratch_bytes() : 0);
  const bool is_one_disk = machine.scratch_disk.device == machine.output_disk.device;
  machine.output_disk.free += reusable + (is_one_disk ? reusable_scratch : 0);
  machine.scratch_disk.free += reusable_scratch + (is_one_disk ? reusable : 0);
  agree_on(machine, communicator_, node);
  Plan& plan = plan_.emplace(plan_for_machine(job_, resources, machine));
  if (folder_) require_free_outputs(plan, job_, path_);
  if (const auto warning = warning_of_binding(node); warning) plan.warnings.push_back(*warning);

  identity_.back_end = back_end_of(plan, *device_);

  require_same(
      identity_.back_end, "back end",
      "Their slices would differ in the last bits. Use nodes of one kind, or choose with --device and "
      "SINOFLOW_ISA.",
      communicator_);
  require_same(plan_fingerprint(plan), "plan's fingerprint",
               "Give all ranks the same flags, the same build of sinoflow, and the same file of the scan.",
               communicator_);
  if (folder_) folder_->require_same_run(identity_);
}

void RunSetup::create_folder() {
  communicator_.barrier();
  if (folder_) folder_->create();
  path_ = communicator_.broadcast(folder_ ? folder_->path() : "");
  if (std::error_code ignored;
      !std::filesystem::exists(path_ / unfinished_folder / stores::lock_name, ignored)) {
    throw Error(fmt::format("it cannot see {}, which rank 0 has made", path_.string()),
                "Put OUT_DIR on a file system that all nodes share.");
  }
}

void require_same(const std::string& text, const std::string& what, const std::string& hint,
                  Communicator& communicator) {
  const std::string first = communicator.broadcast(text);
  if (text != first)
    throw Error(fmt::format("its {} is {}, but that of rank 0 is {}", what, text, first), hint);
}

}  // namespace sinoflow::engine
