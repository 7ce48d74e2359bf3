#include "engine/look/previewer.hpp"

#include <algorithm>

#include "engine/job/scan_opening.hpp"
#include "engine/look/preview_pipeline.hpp"
#include "runtime/pipeline/declared.hpp"
#include "runtime/plan/sweep_rows.hpp"
#include "runtime/plan/trace.hpp"

namespace sinoflow {
namespace {

/// Rows that are read for nothing, rather than read the scan once more for a finder's rows.
constexpr std::size_t rows_worth_bridging = 8;

}  // namespace

Previewer::Previewer(const Request& request, Pipeline pipeline, const Volume& scan, std::size_t row)
    : request_(request), pipeline_(std::move(pipeline)), scan_(scan) {
  const Trace trace = trace_pipeline(pipeline_, scan, false);
  output_ = trace.empty() ? scan : trace.back().output();
  row_ = row * output_.shape.rows / scan.shape.rows;
}

Bytes Previewer::least(const Sampler& sampler) const {
  Bytes most = 0;
  Pipeline rest = pipeline_;
  while (const std::optional<std::size_t> finder = distant_finder(rest)) {
    const Pipeline search = pipeline_up_to(rest, *finder);
    most = std::max(most, sampler.least(search, open(rows_for(search, {}))->layout(), std::nullopt));
    put_in_answers(rest, *finder, {});
  }
  const Range rows = rows_for(rest, wanted());
  return std::max(most, sampler.least(rest, open(rows)->layout(), watch(rows, {}).sample));
}

void Previewer::make(const Sampler& sampler, std::span<float> slice, RunObserver& observer) {
  const auto run = [&](const Pipeline& pipeline, Range rows, const std::optional<Watch>& watch) {
    Sampler::Outcome outcome = sampler.run(pipeline, *open(rows), watch);
    for (const std::string& warning : outcome.warnings) observer.warn(warning);
    rows_read_ += rows.size();
    return outcome.side_outputs;
  };
  Pipeline rest = pipeline_;
  while (const std::optional<std::size_t> finder = distant_finder(rest)) {
    const Pipeline search = pipeline_up_to(rest, *finder);
    put_in_answers(rest, *finder, run(search, rows_for(search, {}), std::nullopt).back());
  }
  const Range rows = rows_for(rest, wanted());
  const SideOutputs found = run(rest, rows, watch(rows, slice));
  const Step* const reconstruction = reconstruction_of(rest);
  if (const Argument* given = reconstruction != nullptr ? find_argument(*reconstruction, "center") : nullptr)
    centre_ = given->link ? found.at(given->link->step).at(given->link->side_output) : given->value;
}

Watch Previewer::watch(Range loaded, std::span<float> slice) const {
  return keep_rows({{row_ - loaded.begin, row_ - loaded.begin + 1}}, slice);
}

Range Previewer::rows_for(const Pipeline& pipeline, Range output) const {
  return can_open_rows(request_) ? rows_to_load(pipeline, scan_, output) : Range{0, scan_.shape.rows};
}

std::shared_ptr<const Scan> Previewer::open(Range rows) const {
  return open_requested_rows(request_, pipeline_.loader, scan_, rows);
}

std::optional<std::size_t> Previewer::distant_finder(const Pipeline& pipeline) const {
  const Trace trace = trace_pipeline(pipeline, scan_, false);
  std::optional<std::size_t> first;
  Pipeline bare = pipeline;
  for (std::size_t index = trace.size(); index-- > 0;) {
    if (!trace[index].gives_answer()) continue;
    put_in_answers(bare, index, {});
    first = index;
  }
  const std::size_t bridged = rows_for(pipeline, wanted()).size() - rows_for(bare, wanted()).size();
  return bridged > rows_worth_bridging ? first : std::nullopt;
}

}  // namespace sinoflow
