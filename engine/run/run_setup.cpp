#include "engine/run/run_setup.hpp"

#include <fmt/format.h>

#include "engine/run/agreement.hpp"
#include "runtime/host/small_files.hpp"
#include "stores/checkpoint/work_folder.hpp"

namespace sinoflow {

RunSetup::RunSetup(const Job& job, Communicator& communicator, std::size_t launched_ranks)
    : request_(job.request()),
      job_(job),
      communicator_(communicator),
      identity_{.pipeline = pipeline_fingerprint(job), .corrections = corrections_in(job)} {
  const Volume& scan = job.scan().layout().volume;
  const std::string same_arguments = "Give all ranks the same files and flags.";
  require_same(identity_.pipeline, "pipeline's fingerprint", same_arguments, communicator);
  require_same(fmt::format("{} x {} x {}", scan.shape.angles, scan.shape.rows, scan.shape.columns), "scan",
               same_arguments, communicator);
  require_same(kinds_of_limits(request_), "choice", same_arguments, communicator);
  if (communicator.is_root()) {
    identity_.scan = scan_fingerprint(job);
    folder_.emplace(request_).require_same_run(identity_);
  }
  path_ = communicator.broadcast(folder_ ? folder_->path() : "");
  if (communicator.all_reduce_and(!folder_ || folder_->is_finished())) return;
  // First, since the leftovers of a killed run may be what fills the disk.
  clear_leftovers();
  make_plan(launched_ranks);
  create_folder();
}

void RunSetup::clear_leftovers() {
  std::string names;
  if (folder_) {
    folder_->clear_leftovers();
    for (const std::string& name : scratch_names(folder_->earlier().value_or(ResumeState{})))
      names += name + "/";
  }
  names = communicator_.broadcast(names);
  const std::vector<std::string_view> spared = split_at(names, '/');
  if (request_.reslice_dir) sweep_temporary_files(*request_.reslice_dir, {spared.begin(), spared.end()});
  communicator_.barrier();
}

void RunSetup::make_plan(std::size_t launched_ranks) {
  const NodeShare node = share_of_node(communicator_);
  const std::filesystem::path scratch_folder = request_.reslice_dir.value_or(path_);
  Resources resources = job_.resources(scratch_folder, launched_ranks);
  resources.resumes = communicator_.all_reduce_and(!folder_ || folder_->earlier());
  agree_on(resources, request_, communicator_, node);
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
  if (std::error_code ignored; !std::filesystem::exists(path_ / unfinished_folder / lock_name, ignored)) {
    throw Error(fmt::format("it cannot see {}, which rank 0 has made", path_.string()),
                "Put OUT_DIR on a file system that all nodes share.");
  }
}

}  // namespace sinoflow
