#include "engine/look/row_maker.hpp"

#include <algorithm>

#include "engine/job/rows_to_load.hpp"
#include "engine/job/scan_opening.hpp"
#include "engine/look/preview_pipeline.hpp"
#include "runtime/pipeline/declared.hpp"

namespace sinoflow::engine {

RowMaker::RowMaker(const Request& request, Pipeline pipeline, Volume scan)
    : request_(request), pipeline_(std::move(pipeline)), scan_(std::move(scan)) {
  const Trace trace = trace_pipeline(pipeline_, scan_, false);
  output_ = trace.empty() ? scan_ : trace.back().output();
}

Bytes RowMaker::least(const Sampler& sampler, Range wanted) const {
  Bytes most = 0;
  Pipeline rest = pipeline_;
  while (const std::optional<std::size_t> finder = distant_finder(rest, wanted)) {
    const Pipeline search = pipeline_up_to(rest, *finder);
    most = std::max(most, sampler.least(search, open(rows_for(search, {}))->layout(), std::nullopt));
    put_in_answers(rest, *finder, {});
  }
  const Range rows = rows_for(rest, wanted);
  const Sample sample{Pattern::sinogram, {{wanted.begin - rows.begin, wanted.end - rows.begin}}};
  return std::max(most, sampler.least(rest, open(rows)->layout(), sample));
}

void RowMaker::make(const Sampler& sampler, std::size_t first, const Block& slices, RunObserver& observer) {
  const auto run = [&](const Pipeline& pipeline, Range rows, const std::optional<Watch>& watch) {
    Sampler::Outcome outcome = sampler.run(pipeline, *open(rows), watch);
    for (const std::string& warning : outcome.warnings) observer.warn(warning);
    rows_read_ += rows.size();
    return outcome.side_outputs;
  };
  const Range wanted{first, first + slices.slices.size()};
  Pipeline rest = pipeline_;
  while (const std::optional<std::size_t> finder = distant_finder(rest, wanted)) {
    const Pipeline search = pipeline_up_to(rest, *finder);
    put_in_answers(rest, *finder, run(search, rows_for(search, {}), std::nullopt).back());
  }
  const Range rows = rows_for(rest, wanted);
  const SideOutputs found = run(rest, rows, copy_rows(first - rows.begin, slices));
  const Step* const reconstruction = reconstruction_of(rest);
  if (const Argument* given = reconstruction != nullptr ? find_argument(*reconstruction, "center") : nullptr)
    centre_ = given->link ? found.at(given->link->step).at(given->link->side_output) : given->value;
}

Range RowMaker::rows_for(const Pipeline& pipeline, Range output) const {
  return can_open_rows(request_) ? rows_to_load(trace_pipeline(pipeline, scan_, false), scan_, output)
                                 : Range{0, scan_.shape.rows};
}

std::shared_ptr<const Scan> RowMaker::open(Range rows) const {
  return open_requested_rows(request_, pipeline_.loader, scan_, rows);
}

std::optional<std::size_t> RowMaker::distant_finder(const Pipeline& pipeline, Range wanted) const {
  // Rows that are read for nothing, rather than read the scan once more for a finder's rows.
  constexpr std::size_t rows_worth_bridging = 8;
  const Trace trace = trace_pipeline(pipeline, scan_, false);
  std::optional<std::size_t> first;
  Pipeline bare = pipeline;
  for (std::size_t index = trace.size(); index-- > 0;) {
    if (!trace[index].gives_answer()) continue;
    put_in_answers(bare, index, {});
    first = index;
  }
  const std::size_t bridged = rows_for(pipeline, wanted).size() - rows_for(bare, wanted).size();
  return bridged > rows_worth_bridging ? first : std::nullopt;
}

}  // namespace sinoflow::engine
