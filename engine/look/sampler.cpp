#include "engine/look/sampler.hpp"

#include <algorithm>

#include "engine/job/memory_run.hpp"
#include "engine/job/process_resources.hpp"
#include "runtime/host/disk.hpp"
#include "runtime/host/usage.hpp"
#include "runtime/method/line_loops.hpp"
#include "runtime/plan/planner.hpp"

namespace sinoflow::engine {
namespace {

class Watcher : public BlockMethod {
 public:
  explicit Watcher(Watch watch) : watch_(std::move(watch)) {}

  Needs plan(const Volume& input) override {
    columns_ = input.shape.columns;
    return {.input = input.dtype, .output = input, .effect = Effect::observes, .sample = watch_.sample};
  }

  Footprint footprint(std::size_t /*batch*/) const override {
    return {.per_worker = bytes_for<float>(columns_)};
  }

  void run(const ConstBlock& input, const Block& /*output*/, Context& context) override {
    watch_.see(input, context);
  }

 private:
  Watch watch_;
  std::size_t columns_ = 0;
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
  return {sample, [runs, means](const ConstBlock& block, const Context& /*context*/) {
            const std::size_t size = means.size() / runs.size();
            with_type(block.dtype, [&]<class T>(T /*zero*/) {
              for (std::size_t index = 0; index < runs.size(); ++index)
                add_rows(block.view<T>(), runs[index], means.subspan(index * size, size));
            });
          }};
}

Watch copy_rows(std::size_t first, const Block& slices) {
  const Range wanted{first, first + slices.slices.size()};
  return {{Pattern::sinogram, {wanted}}, [wanted, slices](const ConstBlock& block, const Context& context) {
            const Range rows = block.rows().overlap(wanted);
            context.for_each(block.angles().size(), [&](std::size_t task, Worker& /*worker*/) {
              const std::size_t angle = block.angles().begin + task;
              for (std::size_t row = rows.begin; row < rows.end; ++row) {
                convert_to_float(block.line(angle, row), block.dtype,
                                 reinterpret_cast<float*>(slices.line(angle, row - wanted.begin)),
                                 block.columns);
              }
            });
          }};
}

Resources resources_for_look(const Request& request, const ScanLayout& scan,
                             const std::filesystem::path& scratch_folder) {
  Resources resources = process_resources(request.max_memory, request.threads,
                                          request.owner != nullptr ? Opening{.peak = peak_resident_bytes()}
                                                                   : Opening{.baseline = resident_bytes()},
                                          scan.metadata);
  // The heap may keep the scan's tables once it is closed.
  resources.library_allowance += scan.metadata;
  resources.can_spill = !scratch_folder.empty() && !disk_space(scratch_folder).in_memory;
  return resources;
}

Sampler::Sampler(Resources resources, Bytes held, std::filesystem::path scratch_folder, Observer& observer,
                 StopRequest stop, Device* device)
    : resources_(std::move(resources)),
      held_(held),
      scratch_folder_(std::move(scratch_folder)),
      observer_(observer),
      stop_(std::move(stop)),
      device_(device) {
  resources_.observer = {"the result", [held](const Plan&) { return held; }};
}

Bytes Sampler::least(Pipeline pipeline, const ScanLayout& scan, const std::optional<Sample>& watched) const {
  const auto watcher = watched ? add_watcher(pipeline, {*watched, {}}) : nullptr;
  Resources unbounded = resources_;
  unbounded.max_memory.reset();
  return make_plan(pipeline, scan, unbounded).least;
}

Sampler::Outcome Sampler::run(Pipeline pipeline, const Scan& scan, const std::optional<Watch>& watch) const {
  const auto watcher = watch ? add_watcher(pipeline, *watch) : nullptr;
  const Plan plan = make_plan(pipeline, scan.layout(), resources_);
  ProgressOnly progress(observer_);
  RunReporter reporter(progress, stop_);
  for (const std::string& warning : plan.warnings) reporter.warn(warning);
  RunRecord record = run_into_memory(plan, scan, scratch_folder_, device_, reporter).record;
  return {std::move(record.side_outputs), reporter.warnings(), plan.peak, std::move(record.ran_on_device)};
}

}  // namespace sinoflow::engine
