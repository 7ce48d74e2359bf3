#include "engine/job/job.hpp"

#include <algorithm>
#include <limits>

#include "engine/job/prepared_job.hpp"
#include "engine/job/process_resources.hpp"
#include "engine/job/rows_to_load.hpp"
#include "engine/job/scan_opening.hpp"
#include "engine/sweep/sweep_images.hpp"
#include "engine/sweep/sweep_syntax.hpp"
#include "engine/sweep/sweep_trace.hpp"
#include "loaders/loader.hpp"
#include "runtime/core/address.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/host/disk.hpp"
#include "runtime/pipeline/declared.hpp"
#include "runtime/pipeline/pipeline.hpp"
#include "runtime/pipeline/saving.hpp"
#include "runtime/pipeline/write.hpp"
#include "runtime/plan/planner.hpp"
#include "runtime/plan/trace.hpp"
#include "stores/results/snapshot.hpp"

namespace sinoflow::engine {
namespace {

Plan plan_pipeline(const Pipeline& pipeline, const ScanLayout& scan, const Resources& resources) {
  return make_plan(trace_with_sweep(pipeline, scan.volume, resources.device.has_value()), scan, resources);
}

/// cuFFT is asked for its work areas while planning, which can fail on a card that others have filled.
Plan plan_on_any_device(const Pipeline& pipeline, const ScanLayout& scan, Resources resources) {
  try {
    return plan_pipeline(pipeline, scan, resources);
  } catch (const DeviceError& error) {
    if (!resources.device || resources.device->is_required) throw;
    resources.device.reset();
    Plan plan = plan_pipeline(pipeline, scan, resources);
    plan.warnings.push_back(error.cause() + "; everything runs on the CPU");
    return plan;
  }
}

void warn_of_idle_flags(const Request& request, Pipeline& pipeline) {
  const auto warn = [&](const std::string& flag, const std::string& cause) {
    pipeline.warnings.push_back(flag + " has no effect: " + cause);
  };
  if (request.bits_sweep_images && !has_sweep(pipeline))
    warn("--bits-sweep-images", "the pipeline has no sweep");
  if (request.timeout_seconds && !request.follow) warn("--timeout", "nothing is followed or watched");
  if (request.save_snapshots && has_sweep(pipeline))
    warn("--save-snapshots", "a sweep writes only its own images");
  if (std::ranges::none_of(pipeline.steps, [](const Step& step) { return step.saved_as.has_value(); })) {
    const std::string cause = "the pipeline saves no HDF5 result";
    if (request.compress_intermediate) warn("--compress-intermediate", cause);
    if (request.frames_per_chunk) warn("--frames-per-chunk", cause);
    if (request.save_all) warn("--save-all", "no step has a result that it would save");
  } else if (request.compress_intermediate && request.frames_per_chunk == 0U) {
    warn("--frames-per-chunk 0", "--compress-intermediate needs chunks");
  }
}

void end_at_last_volume(Pipeline& pipeline, bool is_returned) {
  std::vector<Step>& steps = pipeline.steps;
  while (!steps.empty() && (only_observes(*steps.back().entry) || only_serves_export(*steps.back().entry)))
    steps.pop_back();
  if (std::ranges::none_of(steps, [](const Step& step) { return step.entry->about.is_reconstruction; }))
    throw Error("the pipeline reconstructs nothing", "Add a step that does, or run it into a folder.");
  for (Step& step : steps) step.saved_as.reset();
  if (is_returned) steps.back().saved_as = result_name(steps.back());
}

void prepare_for_memory(Pipeline& pipeline, const Request& request) {
  if (has_sweep(pipeline) || !request.out_dir.empty() || request.output_folder_name || request.resume ||
      request.series || request.follow || request.save_snapshots || request.frames_per_chunk ||
      request.compress_intermediate || request.monitor_summary || request.monitor_bench) {
    throw Error("the results are to stay in memory, but a sweep or an option needs a run folder",
                "Leave out what concerns files, resuming and monitoring, or run into a folder.");
  }
  if (request.returns == Request::Returns::only_step) {
    Step& step = pipeline.steps.back();
    if (!only_observes(*step.entry)) step.saved_as = result_name(step);
    std::erase(pipeline.warnings, step.name.method + sees_raw_data);
  } else if (request.returns != Request::Returns::saved_results) {
    end_at_last_volume(pipeline, request.returns == Request::Returns::last_volume);
  }
  for (std::size_t index = pipeline.steps.size(); index-- > 0;) {
    const Step& step = pipeline.steps[index];
    if (!is_exporter(*step.entry)) continue;
    pipeline.warnings.push_back(step.where.prefix() + step.name.method +
                                " is left out: the results stay in memory");
    erase_step(pipeline, index);
  }
}

Bytes saved_bytes(const Pipeline& pipeline, const Volume& scan) {
  Bytes total = 0;
  for (const TracedStep& step : trace_pipeline(pipeline, scan, false)) {
    if (step.step->saved_as) total += Buffer::cost(step.output().bytes());
  }
  return total;
}

bool is_slower_than_memory(const std::filesystem::path& path) {
  const DiskSpace disk = disk_space(path);
  return is_address(path) || (!disk.in_memory && !(disk.is_local && returns_free_pages()));
}

void prepare_to_run(Pipeline& pipeline, const Request& request) {
  if (request.to_memory) prepare_for_memory(pipeline, request);
  if (has_sweep(pipeline)) trim_for_sweep(pipeline);
  apply_save_flags(pipeline, request.save_all && !has_sweep(pipeline), request.recon_filename_stem);
  warn_of_idle_flags(request, pipeline);
  if (has_sweep(pipeline)) add_sweep_images(pipeline, request.bits_sweep_images.value_or(32));
}

}  // namespace

Pipeline written_pipeline(const PipelineText& text, const Request& request) {
  // In memory there is no sweep, so there a list in place of one value is a mistake.
  Pipeline pipeline = request.pipeline_object
                          ? parse_with_sweep({*request.pipeline_object, !request.to_memory},
                                             *request.registry, request.overrides)
                          : parse_with_sweep(text.text, text.name, *request.registry, request.overrides);
  pipeline.loader = loaders::check_loader(pipeline.loader);
  return pipeline;
}

Pipeline load_pipeline(const PipelineText& text, const Request& request) {
  Pipeline pipeline = written_pipeline(text, request);
  prepare_to_run(pipeline, request);
  return pipeline;
}

Job::Job(const Request& request)
    : request_(request),
      text_(request.prepared ? PipelineText{PipelineText::Origin::argument, "pipeline.yaml"}
                             : pipeline_text(request)),
      pipeline_(request.prepared ? request.prepared->pipeline : written_pipeline(text_, request)) {
  if (const PreparedJob* const prepared = request.prepared.get()) {
    inputs_ = prepared->inputs;
    opening_ = prepared->opening;
    scan_ = prepared->scan;
    prepare_volume();
    return;
  }
  if (request.resume && !can_open_rows(request))
    throw Error(
        "a run cannot be resumed without the scan's files or arrays, which show whether it has changed",
        "Start again.");
  const InputRecording recording;
  inputs_ = recording.files();
  opening_ = open_within(request.max_memory, request.owner, request.batch_allowance, request.scan,
                         [this] { has_sweep(pipeline_) ? prepare_sweep() : prepare_volume(); });
}

void Job::prepare_volume() {
  prepare_to_run(pipeline_, request_);
  const bool is_verbatim =
      !request_.prepared && request_.overrides.empty() && text_.origin == PipelineText::Origin::argument;
  pipeline_copy_ = is_verbatim ? text_.text : pipeline_to_yaml(pipeline_);
  if (!scan_) scan_ = open_requested_scan(request_, pipeline_.loader);
  if (request_.save_snapshots) stores::add_snapshots(pipeline_, scan_->layout());
}

void Job::prepare_sweep() {
  // First, so that it has the steps and the saving that a sweep leaves out, for the run with the chosen
  // value.
  pipeline_copy_ =
      request_.overrides.empty() ? text_.text : pipeline_to_yaml(with_sweep_as_written(pipeline_));
  prepare_to_run(pipeline_, request_);
  scan_ = open_requested_scan(request_, pipeline_.loader);
}

void Job::take_survey(Pipeline pipeline, SurveyCost cost) {
  pipeline_ = std::move(pipeline);
  survey_ = cost;
  opening_.growth_since += cost.growth;
  if (has_sweep(pipeline_)) narrow_for_sweep();
}

void Job::add_warnings(const std::vector<std::string>& warnings) {
  pipeline_.warnings.insert(pipeline_.warnings.end(), warnings.begin(), warnings.end());
}

void Job::narrow_for_sweep() {
  const Volume whole = scan_->layout().volume;
  const Range middle{whole.shape.rows / 2, whole.shape.rows / 2 + 1};
  const Range rows = rows_to_load(trace_with_sweep(pipeline_, whole, false), whole, middle);
  if (rows.size() == whole.shape.rows) return;
  // Only this opening has seen the preview as the user wrote it.
  add_warnings(scan_->warnings());
  scan_.reset();
  scan_ = open_requested_rows(request_, pipeline_.loader, whole, rows);
}

Resources Job::resources(const std::optional<std::filesystem::path>& scratch_folder,
                         std::size_t launched_ranks) const {
  // A rank that works alone has started MPI like the others.
  Resources resources = process_resources(request_.max_memory, request_.threads, opening_,
                                          scan_->layout().metadata, launched_ranks);
  resources.library_allowance += request_.batch_allowance;
  resources.opening_peak += request_.batch_allowance;
  if (survey_.least > 0)
    resources.opening_peak = std::max(resources.opening_peak, resources.library_allowance + survey_.least);
  resources.max_slices = request_.max_slices;
  resources.thickens_reads = request_.has_scan_file() && request_.max_slices >= usual_max_slices &&
                             is_slower_than_memory(request_.scan);
  // A small scan could not use the memory of many requests.
  constexpr std::size_t always_waiting = 7;
  resources.waiting_requests =
      std::min(resources.waiting_requests,
               always_waiting + scan_->layout().volume.bytes() / IoLimits::staging_per_request);
  resources.can_spill = !scratch_folder || !disk_space(*scratch_folder).in_memory;
  if (request_.to_memory) {
    resources.can_spill = resources.can_spill && scratch_folder;
    resources.observer = {"the returned arrays", [bytes = saved_bytes(pipeline_, scan_->layout().volume)](
                                                     const Plan&) { return bytes; }};
    if (const std::optional<MemoryLimit> limit = limit_on_given_budget();
        limit && resources.max_memory > limit->bytes)
      take_as_budget(*limit, resources);
  } else {
    const std::filesystem::path folder = request_.out_dir.empty() ? "." : request_.out_dir;
    resources.maps_results = disk_space(folder).in_memory;
    resources.caches_results = is_slower_than_memory(folder);
    resources.saving_bytes = std::bind_front(&stores::SavedFormat::staging_bytes, saved_format());
  }
  resources.ranks = working_ranks(launched_ranks);
  resources.relays_results = resources.ranks > 1 && !saved_format().can_be_shared();
  return resources;
}

std::optional<MemoryLimit> Job::limit_on_given_budget() const {
  if (request_.max_memory.kind == MemoryChoice::Kind::available) return std::nullopt;
  return memory_available_to(opening_);
}

DeviceChoice Job::choose_device(Resources& resources) const {
  Communicator alone;
  return choose_device(resources, alone, {});
}

DeviceChoice Job::choose_device(Resources& resources, Communicator& communicator,
                                const NodeShare& node) const {
  if (request_.device.kind == DeviceOptions::Kind::cpu) return {request_.device, 0, communicator, node};
  // Where a GPU is only wished for, the CPU must still be able to take over once CUDA has started.
  const bool demands_gpu = request_.device.kind == DeviceOptions::Kind::cuda;
  Resources least = resources;
  least.max_memory.reset();
  const Bytes needed =
      demands_gpu ? resources.library_allowance : plan_pipeline(pipeline_, scan_->layout(), least).least;
  // With 'least' the budget follows the need, and a GPU is part of that only where it is demanded.
  const Bytes budget =
      resources.max_memory.value_or(demands_gpu ? std::numeric_limits<Bytes>::max() : needed);
  DeviceChoice choice(request_.device, budget - std::min(budget, needed), communicator, node);
  choice.add_to(resources);
  if (resources.device && request_.max_memory.kind == MemoryChoice::Kind::available) {
    // Starting CUDA has taken gigabytes of addresses.
    resources.max_memory =
        communicator.all_reduce_min(std::min(budget, ulimit_memory().value_or(MemoryLimit{budget}).bytes));
  }
  // This driver may have taken more than its allowance, and the kernels and cuFFT's plans are still to come.
  const Bytes still_to_come = choice.device() != nullptr ? DeviceBackend::linked()->host_allowance() / 3 : 0;
  resources.library_allowance = communicator.all_reduce_max(std::max(
      resources.library_allowance,
      library_allowance(opening_, scan_->layout().metadata) + request_.batch_allowance + still_to_come));
  return choice;
}

Plan Job::plan(const Resources& resources) const {
  Plan plan = plan_on_any_device(pipeline_, scan_->layout(), resources);
  // The survey came before the GPU's libraries.
  if (survey_.peak > 0)
    plan.peak = std::clamp(resources.opening_peak + survey_.peak - std::min(survey_.peak, survey_.least),
                           plan.peak, plan.budget);
  plan.warnings.insert(plan.warnings.begin(), scan_->warnings().begin(), scan_->warnings().end());
  plan.warnings.insert(plan.warnings.begin(), pipeline_.warnings.begin(), pipeline_.warnings.end());
  // A sweep's values mostly say the same, and so do the two openings of its scan.
  std::vector<std::string> said;
  std::erase_if(plan.warnings, [&](const std::string& warning) { return !add_once(said, warning); });
  return plan;
}

}  // namespace sinoflow::engine
