
#include <algorithm>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "runtime/core/stopwatch.hpp"
#include "runtime/execute/live_method.hpp"
#include "runtime/method/line_loops.hpp"
#include "runtime/plan/memory_model.hpp"

namespace sinoflow::inline runtime {
namespace {

using Kind = LineOperation::Kind;

constexpr std::size_t values_per_task = 32768;

class LineStage : public Stage {
 public:
  LineStage(const StagePlan& plan, const StageSetting& setting)
      : plan_(plan),
        run_(setting.run),
        scratch_(setting.scratch),
        own_(setting.own),
        totals_(setting.run.workers.count() * plan.operations.size()) {
    for (const LineOperation& planned : plan.operations) {
      Operation& operation = operations_.emplace_back(Operation{planned});
      if (!planned.is_method()) continue;
      operation.live = std::make_unique<LiveMethod>(setting, planned.step, plan.batch);
      operation.method = &operation.live->by_line();
    }
    const auto last = std::find_if(operations_.rbegin(), operations_.rend(),
                                   [](const Operation& operation) { return operation.plan.writes_line(); });
    if (last != operations_.rend()) last->writes_output = true;
  }

  void run(const Block& input, const Block& output) override {
    const Stopwatch watch;
    const Range all{0, output.slices.size() * output.lines};
    const std::size_t lines_per_task = divide_up(values_per_task, output.columns);
    const bool by_angle = output.pattern == Pattern::projection;
    run_.workers.for_each(divide_up(all.size(), lines_per_task), [&](std::size_t task, std::size_t worker) {
      const Range lines = all.piece(task * lines_per_task, lines_per_task);
      for (std::size_t index = lines.begin; index < lines.end; ++index) {
        const std::size_t slice = output.slices.begin + index / output.lines;
        const std::size_t angle = by_angle ? slice : index % output.lines;
        const std::size_t row = by_angle ? index % output.lines : slice;
        run_line(input.line(angle, row), output.line(angle, row),
                 {.columns = output.columns,
                  .angle = angle,
                  .row = row,
                  .worker = worker,
                  .is_halo = !own_.contains(slice)},
                 index + 1 == lines.end);
      }
    });
    values_ += output.slices.overlap(own_).size() * output.lines * output.columns;
    record_times(output.slices, watch.seconds());
  }

  void finish() override {
    for (std::size_t index = 0; index < operations_.size(); ++index) {
      if (operations_[index].live) operations_[index].live->finish();
      if (operations_[index].plan.kind != Kind::clean) continue;
      ValueCounts value_counts;
      for (std::size_t worker = 0; worker < run_.workers.count(); ++worker)
        value_counts.merge(totals_of(worker, index).value_counts);
      check_cleaned_values(run_, operations_[index].plan.step, value_counts, values_);
    }
  }

 private:
  struct Operation {
    LineOperation plan;
    std::unique_ptr<LiveMethod> live;
    LineMethod* method = nullptr;
    /// The last one that writes a new line, and so the one to write it to the output.
    bool writes_output = false;
  };

  /// What one worker has seen of one operation.
  struct alignas(cache_line) WorkerTotals {
    double sampled_seconds = 0;
    ValueCounts value_counts;
  };

  void run_line(std::byte* input, std::byte* output, Line line, bool is_timed) {
    const Bytes per_worker = line_stage_footprint(plan_).per_worker;
    std::byte* spare = scratch_.data() + line.worker * per_worker;
    std::byte* other_spare = spare + per_worker / 2;
    std::byte* current = input;
    std::optional<Stopwatch> watch;
    if (is_timed) watch.emplace();

    for (std::size_t index = 0; index < operations_.size(); ++index) {
      const Operation& operation = operations_[index];
      line.input = current;
      line.output = nullptr;
      if (operation.plan.writes_line()) {
        std::swap(spare, other_spare);
        line.output = current = operation.writes_output ? output : spare;
      }
      if (operation.plan.kind == Kind::convert) {
        convert_to_float(line.input, operation.plan.input, static_cast<float*>(line.output), line.columns);
      } else if (operation.plan.kind == Kind::clean) {
        const ValueCounts found = zero_non_finite(reinterpret_cast<float*>(current), line.columns);
        if (!line.is_halo) totals_of(line.worker, index).value_counts.merge(found);
      } else if (operation.plan.kind == Kind::transform || !line.is_halo) {
        operation.method->run(line);
      }
      if (watch) totals_of(line.worker, index).sampled_seconds += watch->lap();
    }
    if (current != output) std::memcpy(output, current, plan_.output.line_bytes());
  }

  // Reading the clock for every line would cost more than short lines do, so a sample decides the shares.
  void record_times(Range slices, double seconds) {
    std::map<std::size_t, double> by_step;
    double total = 0;
    for (std::size_t index = 0; index < totals_.size(); ++index) {
      total += totals_[index].sampled_seconds;
      by_step[operations_[index % operations_.size()].plan.step] +=
          std::exchange(totals_[index].sampled_seconds, 0);
    }
    for (const auto& [step, sampled] : by_step) {
      run_.add_time(step, slices, total > 0 ? seconds * sampled / total : 0,
                    plan_.does(step) ? Timing::Kind::method : Timing::Kind::overhead);
    }
  }

  WorkerTotals& totals_of(std::size_t worker, std::size_t operation) {
    return totals_[worker * operations_.size() + operation];
  }

  const StagePlan& plan_;
  RunContext run_;
  std::span<std::byte> scratch_;
  const Range& own_;
  std::vector<Operation> operations_;
  std::vector<WorkerTotals> totals_;
  std::size_t values_ = 0;
};

}  // namespace

std::unique_ptr<Stage> make_line_stage(const StagePlan& plan, const StageSetting& setting) {
  return std::make_unique<LineStage>(plan, setting);
}

}  // namespace sinoflow::inline runtime
