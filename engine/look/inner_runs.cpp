#include "engine/look/inner_runs.hpp"

#include <algorithm>

#include "cli/signals.hpp"
#include "engine/job/process_resources.hpp"
#include "runtime/core/warnings.hpp"
#include "runtime/execute/task_runner.hpp"
#include "runtime/host/disk.hpp"
#include "runtime/host/usage.hpp"
#include "runtime/pipeline/read.hpp"
#include "runtime/plan/planner.hpp"
#include "stores/scratch/scratch_folder.hpp"

namespace sinoflow {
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

class NoResults : public ResultStorage {
 public:
  void create(const Product& product) override { refuse(product); }
  std::unique_ptr<Sink> open(const Product& product, MemoryBudget& /*budget*/,
                             Workers& /*workers*/) override {
    refuse(product);
  }
  void publish(const Product& product, MemoryBudget& /*budget*/) override { refuse(product); }
  std::unique_ptr<Source> read_draft(const Product& product, MemoryBudget& /*budget*/) override {
    refuse(product);
  }
  std::unique_ptr<Source> read(const Product& product, MemoryBudget& /*budget*/) override { refuse(product); }

 private:
  [[noreturn]] static void refuse(const Product& product) {
    throw std::logic_error("a first look was to write " + product.name);
  }
};

class InnerObserver : public RunObserver {
 public:
  InnerObserver(std::vector<std::string>& warnings, RunObserver* console)
      : warnings_(warnings), console_(console) {}

  void progress(std::size_t done, std::size_t total) override {
    if (console_ != nullptr) console_->progress(done, total);
  }
  void warn(const std::string& message) override { add_once(warnings_, message); }
  bool wants_to_stop() const override { return pending_signal() != 0; }

 private:
  std::vector<std::string>& warnings_;
  RunObserver* console_;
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

Pipeline pipeline_of_steps(const std::string& yaml) {
  return parse_pipeline("- {method: standard_tomo, module_path: httomo.data.hdf.loaders}\n" + yaml,
                        "first look", Registry::global());
}

InnerRuns::InnerRuns(const JobOptions& options, const ScanLayout& scan, Bytes held,
                     std::filesystem::path scratch_folder, RunObserver* console)
    : resources_(process_resources(options.max_memory, options.threads, {.peak = peak_resident_bytes()},
                                   scan.metadata)),
      held_(held),
      scratch_folder_(std::move(scratch_folder)),
      console_(console) {
  // The heap may keep the scan's tables once it is closed.
  resources_.library_allowance += held + scan.metadata;
  resources_.can_spill = !disk_space(scratch_folder_).in_memory;
}

Bytes InnerRuns::least(Pipeline pipeline, const ScanLayout& scan,
                       const std::optional<Sample>& watched) const {
  const auto watcher = watched ? add_watcher(pipeline, {*watched, {}}) : nullptr;
  Resources unbounded = resources_;
  unbounded.max_memory.reset();
  return make_plan(pipeline, scan, unbounded).least;
}

void InnerRuns::require(Bytes least, const std::string& job) const {
  leasable_bytes(resources_, least - resources_.library_allowance, job,
                 "Or crop the scan with the loader's 'preview'.");
}

InnerRuns::Outcome InnerRuns::run(Pipeline pipeline, const Scan& scan,
                                  const std::optional<Watch>& watch) const {
  const auto watcher = watch ? add_watcher(pipeline, *watch) : nullptr;
  const Plan plan = make_plan(pipeline, scan.layout(), resources_);
  Outcome outcome{.warnings = plan.warnings};
  InnerObserver observer(outcome.warnings, console_);
  ScratchFolder scratch(scratch_folder_);
  NoResults results;
  MemoryBudget budget(plan.peak_leased);
  RunRecord record;
  TaskRunner(plan, scan, {scratch, results}, budget, observer, record).run();
  outcome.side_outputs = std::move(record.side_outputs);
  return outcome;
}

}  // namespace sinoflow
