#include "engine/job/job.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "engine/job/process_resources.hpp"
#include "loaders/loader.hpp"
#include "runtime/host/disk.hpp"
#include "runtime/pipeline/read.hpp"
#include "runtime/pipeline/saving.hpp"
#include "runtime/pipeline/sweep.hpp"
#include "runtime/pipeline/write.hpp"
#include "runtime/plan/planner.hpp"
#include "runtime/plan/sweep_rows.hpp"
#include "stores/results/snapshot.hpp"
#include "stores/results/sweep_images.hpp"

namespace sinoflow {
namespace {

/// cuFFT is asked for its work areas while planning, which can fail on a card that others have filled.
Plan plan_on_any_device(const Pipeline& pipeline, const ScanLayout& scan, Resources resources) {
  try {
    return make_plan(pipeline, scan, resources);
  } catch (const DeviceError& error) {
    if (!resources.device || resources.device->is_required) throw;
    resources.device.reset();
    Plan plan = make_plan(pipeline, scan, resources);
    plan.warnings.push_back(error.cause() + "; everything runs on the CPU");
    return plan;
  }
}

void warn_of_idle_flags(const JobOptions& options, Pipeline& pipeline) {
  const auto warn = [&](const std::string& flag, const std::string& cause) {
    pipeline.warnings.push_back(flag + " has no effect: " + cause);
  };
  if (options.bits_sweep_images && !pipeline.sweep) warn("--bits-sweep-images", "the pipeline has no sweep");
  if (options.save_snapshots && pipeline.sweep)
    warn("--save-snapshots", "a sweep writes only its own images");
  if (std::ranges::none_of(pipeline.steps, [](const Step& step) { return step.saved_as.has_value(); })) {
    const std::string cause = "the pipeline saves no HDF5 result";
    if (options.compress_intermediate) warn("--compress-intermediate", cause);
    if (options.frames_per_chunk) warn("--frames-per-chunk", cause);
    if (options.save_all) warn("--save-all", "no step has a result that it would save");
  } else if (options.compress_intermediate && options.frames_per_chunk == 0U) {
    warn("--frames-per-chunk 0", "--compress-intermediate needs chunks");
  }
}

void prepare_to_run(Pipeline& pipeline, const JobOptions& options) {
  if (pipeline.sweep) trim_for_sweep(pipeline);
  apply_save_flags(pipeline, options.save_all && !pipeline.sweep, options.recon_filename_stem);
  warn_of_idle_flags(options, pipeline);
  if (pipeline.sweep) add_sweep_images(pipeline, options.bits_sweep_images.value_or(32));
}

}  // namespace

Pipeline written_pipeline(const PipelineText& text, const JobOptions& options) {
  Pipeline pipeline = parse_pipeline(text.text, text.name, Registry::global(), options.overrides);
  pipeline.loader = check_loader(pipeline.loader);
  return pipeline;
}

Pipeline load_pipeline(const PipelineText& text, const JobOptions& options) {
  Pipeline pipeline = written_pipeline(text, options);
  prepare_to_run(pipeline, options);
  return pipeline;
}

Job::Job(const JobOptions& options)
    : options_(options), text_(pipeline_text(options)), pipeline_(written_pipeline(text_, options)) {
  opening_ = open_within(options.max_memory, options.batch_allowance, options.scan,
                         [this] { pipeline_.sweep ? prepare_sweep() : prepare_volume(); });
}

void Job::prepare_volume() {
  prepare_to_run(pipeline_, options_);
  const bool is_verbatim = options_.overrides.empty() && text_.origin == PipelineText::Origin::argument;
  pipeline_copy_ = is_verbatim ? text_.text : pipeline_to_yaml(pipeline_);
  scan_ = open_scan(options_.scan, pipeline_.loader, options_.continuous_scan_subset);
  if (options_.save_snapshots) add_snapshots(pipeline_, scan_->layout());
}

void Job::prepare_sweep() {
  // First, so that it has the steps and the saving that a sweep leaves out, for the run with the chosen
  // value.
  pipeline_copy_ = options_.overrides.empty() ? text_.text : pipeline_to_yaml(pipeline_);
  prepare_to_run(pipeline_, options_);
  scan_ = open_scan(options_.scan, pipeline_.loader, options_.continuous_scan_subset);
  const Volume whole = scan_->layout().volume;
  const Range rows = rows_for_sweep(pipeline_, whole);
  if (rows.size() == whole.shape.rows) return;
  // Only this opening has seen the preview as the user wrote it.
  pipeline_.warnings.insert(pipeline_.warnings.end(), scan_->warnings().begin(), scan_->warnings().end());
  scan_.reset();
  scan_ = open_excerpt(options_.scan, pipeline_.loader, options_.continuous_scan_subset, whole, rows);
}

Resources Job::resources(const std::optional<std::filesystem::path>& scratch_folder,
                         std::size_t launched_ranks) const {
  // A rank that works alone has started MPI like the others.
  Resources resources = process_resources(options_.max_memory, options_.threads, opening_,
                                          scan_->layout().metadata, launched_ranks);
  resources.library_allowance += options_.batch_allowance;
  resources.opening_peak += options_.batch_allowance;
  resources.max_slices = options_.max_slices;
  resources.can_spill = !scratch_folder || !disk_space(*scratch_folder).in_memory;
  resources.saving_bytes = std::bind_front(&SavedFormat::staging_bytes, saved_format());
  resources.ranks = working_ranks(launched_ranks);
  resources.relays_results = resources.ranks > 1 && !saved_format().can_be_shared();
  return resources;
}

std::optional<MemoryLimit> Job::limit_on_given_budget() const {
  if (options_.max_memory.kind == MemoryChoice::Kind::available) return std::nullopt;
  return available_memory();
}

DeviceChoice Job::choose_device(Resources& resources) const {
  Communicator alone;
  return choose_device(resources, alone, {});
}

DeviceChoice Job::choose_device(Resources& resources, Communicator& communicator,
                                const NodeShare& node) const {
  if (options_.device.kind == DeviceOptions::Kind::cpu) return {options_.device, 0, communicator, node};
  // Where a GPU is only wished for, the CPU must still be able to take over once CUDA has started.
  const bool demands_gpu = options_.device.kind == DeviceOptions::Kind::cuda;
  Resources least = resources;
  least.max_memory.reset();
  const Bytes needed =
      demands_gpu ? resources.library_allowance : make_plan(pipeline_, scan_->layout(), least).least;
  // With 'least' the budget follows the need, and a GPU is part of that only where it is demanded.
  const Bytes budget =
      resources.max_memory.value_or(demands_gpu ? std::numeric_limits<Bytes>::max() : needed);
  DeviceChoice choice(options_.device, budget - std::min(budget, needed), communicator, node);
  choice.add_to(resources);
  if (resources.device && options_.max_memory.kind == MemoryChoice::Kind::available) {
    // Starting CUDA has taken gigabytes of addresses.
    resources.max_memory =
        communicator.all_reduce_min(std::min(budget, ulimit_memory().value_or(MemoryLimit{budget}).bytes));
  }
  resources.library_allowance = communicator.all_reduce_max(
      std::max(resources.library_allowance,
               library_allowance(opening_, scan_->layout().metadata) + options_.batch_allowance));
  return choice;
}

Plan Job::plan(const Resources& resources) const {
  Plan plan = plan_on_any_device(pipeline_, scan_->layout(), resources);
  plan.warnings.insert(plan.warnings.begin(), scan_->warnings().begin(), scan_->warnings().end());
  plan.warnings.insert(plan.warnings.begin(), pipeline_.warnings.begin(), pipeline_.warnings.end());
  // A sweep's values mostly say the same, and so do the two openings of its scan.
  std::set<std::string> said;
  std::erase_if(plan.warnings, [&](const std::string& warning) { return !said.insert(warning).second; });
  return plan;
}

}  // namespace sinoflow
