#include "cli/job.hpp"

#include <algorithm>
#include <limits>

#include "loaders/loader.hpp"
#include "runtime/host/disk.hpp"
#include "runtime/host/limits.hpp"
#include "runtime/host/usage.hpp"
#include "runtime/pipeline/read.hpp"
#include "runtime/pipeline/saving.hpp"
#include "runtime/plan/planner.hpp"

namespace sinoflow {
namespace {

/// The program with Debian's libraries, at the end of a run. It is fixed so that plans are the same each
/// time.
constexpr Bytes usual_allowance = 32_MiB;
/// What a run adds to a started program: code that is paged in, threads, and small allocations.
constexpr Bytes growth_while_running = 14_MiB;
/// What is measured is rounded up to this, so that it seldom differs from run to run.
constexpr Bytes allowance_step = 16_MiB;

/// Other builds of the libraries may be heavier, and by now they have all started.
Bytes library_allowance(const ScanLayout& scan) {
  const Bytes started = resident_bytes();
  return std::max(usual_allowance, round_up(started - std::min(started, scan.metadata) + growth_while_running,
                                            allowance_step));
}

/// cuFFT is asked for its work areas while planning, which can fail on a card that others have filled.
Plan plan_on_any_device(const Pipeline& pipeline, const ScanLayout& scan, Resources resources) {
  try {
    return make_plan(pipeline, scan, resources);
  } catch (const DeviceError& error) {
    if (!resources.device || resources.device->is_required) throw;
    resources.device.reset();
    Plan plan = make_plan(pipeline, scan, resources);
    const std::string cause = error.what();
    plan.warnings.push_back(cause.substr(0, cause.find('\n')) + "; everything runs on the CPU");
    return plan;
  }
}

}  // namespace

Pipeline load_pipeline(const JobOptions& options) {
  Pipeline pipeline = read_pipeline(options.pipeline, Registry::global());
  pipeline.loader = check_loader(pipeline.loader);
  apply_save_flags(pipeline, options.save_all, options.recon_filename_stem);
  return pipeline;
}

Job::Job(const JobOptions& options)
    : options_(options),
      pipeline_(load_pipeline(options)),
      scan_(open_scan(options.scan, pipeline_.loader, options.continuous_scan_subset)) {}

Resources Job::resources(const std::optional<std::filesystem::path>& scratch_folder) const {
  Resources resources{.threads = options_.threads ? *options_.threads : usable_cores(),
                      .max_slices = options_.max_slices,
                      .can_spill = !scratch_folder || !disk_space(*scratch_folder).in_memory,
                      .library_allowance = library_allowance(scan_->layout()),
                      .opening_peak = round_up(peak_resident_bytes(), allowance_step)};
  if (has_given_budget()) resources.max_memory = options_.max_memory.bytes;
  if (options_.max_memory.kind == MemoryChoice::Kind::available) {
    const MemoryLimit limit = available_memory();
    resources.max_memory = limit.bytes;
    resources.memory_origin = "the budget, which comes from " + limit.origin + ", is";
  }
  return resources;
}

DeviceChoice Job::choose_device(Resources& resources) const {
  // Where a GPU is only wished for, the CPU must still be able to take over once CUDA has started.
  const bool demands_gpu = options_.device.kind == DeviceOptions::Kind::cuda;
  Resources least = resources;
  least.max_memory.reset();
  const Bytes needed =
      demands_gpu ? resources.library_allowance : make_plan(pipeline_, scan_->layout(), least).least;
  // With 'least' the budget follows the need, and a GPU is part of that only where it is demanded.
  const Bytes budget =
      resources.max_memory.value_or(demands_gpu ? std::numeric_limits<Bytes>::max() : needed);
  DeviceChoice choice(options_.device, budget - std::min(budget, needed));
  choice.add_to(resources);
  resources.library_allowance = std::max(resources.library_allowance, library_allowance(scan_->layout()));
  return choice;
}

Plan Job::plan(const Resources& resources) const {
  Plan plan = plan_on_any_device(pipeline_, scan_->layout(), resources);
  plan.warnings.insert(plan.warnings.begin(), scan_->warnings().begin(), scan_->warnings().end());
  plan.warnings.insert(plan.warnings.begin(), pipeline_.warnings.begin(), pipeline_.warnings.end());
  return plan;
}

}  // namespace sinoflow
