#include "engine/look/sampler.hpp"

#include <algorithm>

#include "engine/job/process_resources.hpp"
#include "engine/run/memory_run.hpp"
#include "runtime/host/disk.hpp"
#include "runtime/host/usage.hpp"
#include "runtime/plan/planner.hpp"

namespace sinoflow::engine {
namespace {

class Watcher : public BlockMethod {
 public:
  explicit Watcher(Watch watch) : watch_(std::move(watch)) {}

  Needs plan(const Volume& input) override {
    return {.input = input.dtype, .output = input, .effect = Effect::observes, .sample = watch_.sample};
  }

  void run(const ConstBlock& input, const Block& /*output*/, Context& /*context*/) override {
    watch_.see(input);
  }

 private:
  Watch watch_;
};

/// Ends the pipeline with a step that the result must outlive.
std::unique_ptr<MethodEntry> add_watcher(Pipeline& pipeline, const Watch& watch) {
  auto entry = std::make_unique<MethodEntry>(MethodEntry{
      {.names = {{"sinoflow.io", "first_look"}}}, [watch] { return std::make_unique<Watcher>(watch); }});
  pipeline.steps.push_back({.entry = entry.get(), .name = entry->about.names.front(), .implicit = true});
  return entry;
}

/// The warnings of a run are returned, for the caller to choose from.
class ProgressOnly : public Observer {
 public:
  explicit ProgressOnly(Observer& observer) : observer_(observer) {}
  void progress(const Progress& progress) override { observer_.progress(progress); }

 private:
  Observer& observer_;
};

template <class T>
void add_rows(const View<const T>& view, Range run, std::span<float> mean) {
  const Range rows = view.rows.overlap(run);
  const float share = 1 / static_cast<float>(run.size());
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    for (std::size_t angle = view.angles.begin; angle < view.angles.end; ++angle) {
      const T* const line = view.line(angle, row);
      float* const sums = &mean[angle * view.columns];
      if (row == run.begin) std::fill_n(sums, view.columns, 0.0F);
      for (std::size_t x = 0; x < view.columns; ++x) sums[x] += share * static_cast<float>(line[x]);
    }
  }
}

}  // namespace

Watch keep_rows(const std::vector<Range>& runs, std::span<float> means) {
  Sample sample{Pattern::sinogram, {}};
  for (const Range run : runs) {
    if (!sample.runs.empty() && run.begin <= sample.runs.back().end) {
      sample.runs.back().end = run.end;
    } else {
      sample.runs.push_back(run);
    }
  }
  return {sample, [runs, means](const ConstBlock& block) {
            const std::size_t size = means.size() / runs.size();
            with_type(block.dtype, [&]<class T>(T /*zero*/) {
              for (std::size_t index = 0; index < runs.size(); ++index)
                add_rows(block.view<T>(), runs[index], means.subspan(index * size, size));
            });
          }};
}

Sampler::Sampler(const Request& request, const ScanLayout& scan, Bytes held,
                 std::filesystem::path scratch_folder, Observer& observer, std::stop_token stop)
    : resources_(process_resources(request.max_memory, request.threads,
                                   request.owner != nullptr ? Opening{.peak = peak_resident_bytes()}
                                                            : Opening{.baseline = resident_bytes()},
                                   scan.metadata)),
      held_(held),
      scratch_folder_(std::move(scratch_folder)),
      observer_(observer),
      stop_{std::move(stop), request.owner} {
  // The heap may keep the scan's tables once it is closed.
  resources_.library_allowance += held + scan.metadata;
  resources_.can_spill = !disk_space(scratch_folder_).in_memory;
}

Bytes Sampler::least(Pipeline pipeline, const ScanLayout& scan, const std::optional<Sample>& watched) const {
  const auto watcher = watched ? add_watcher(pipeline, {*watched, {}}) : nullptr;
  Resources unbounded = resources_;
  unbounded.max_memory.reset();
  return make_plan(pipeline, scan, unbounded).least;
}

void Sampler::require(Bytes least, const std::string& job) const {
  leasable_bytes(resources_, least - resources_.library_allowance, job,
                 "Or crop the scan with the loader's 'preview'.");
}

Sampler::Outcome Sampler::run(Pipeline pipeline, const Scan& scan, const std::optional<Watch>& watch) const {
  const auto watcher = watch ? add_watcher(pipeline, *watch) : nullptr;
  const Plan plan = make_plan(pipeline, scan.layout(), resources_);
  ProgressOnly progress(observer_);
  RunReporter reporter(progress, stop_);
  for (const std::string& warning : plan.warnings) reporter.warn(warning);
  return {run_into_memory(plan, scan, scratch_folder_, nullptr, reporter).record.side_outputs,
          reporter.warnings()};
}

}  // namespace sinoflow::engine
