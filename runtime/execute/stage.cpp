#include "runtime/execute/stage.hpp"

#include <fmt/format.h>

#include "runtime/execute/live_method.hpp"

namespace sinoflow::inline runtime {
namespace {

struct Cleaned {
  ValueCounts value_counts;
  std::size_t values = 0;

  void merge(const Cleaned& other) {
    value_counts.merge(other.value_counts);
    values += other.values;
  }
};

}  // namespace

void check_cleaned_values(const RunContext& run, std::size_t step, ValueCounts value_counts,
                          std::size_t values) {
  StepReporter reporter(run, step);
  Cleaned all = run.communicator.all_reduce(Cleaned{value_counts, values});
  const bool is_reconstruction = reporter.step().entry->about.is_reconstruction;
  // A reconstruction loses whole slices.
  const Shape& shape = run.plan.trace[step].output().shape;
  const std::size_t whole = is_reconstruction ? shape.angles * shape.columns : all.values;
  if (all.value_counts.non_finite > 0 && 2 * all.value_counts.non_finite >= whole) {
    on_behalf_of(reporter.step(), [&] {
      throw Error(fmt::format("{} of its values came out as NaN or infinity, which is half of {} or more",
                              all.value_counts.non_finite, is_reconstruction ? "a slice" : "them"),
                  "Check its parameters and its input: a logarithm, for one, needs transmissions above 0.");
    });
  }
  // A mask, or a bound on the values, fills the air of a good reconstruction with zeros.
  if (is_reconstruction) all.value_counts.zeros = 0;
  for (const std::string& warning : all.value_counts.warnings(all.values)) reporter.warn(warning);
}

}  // namespace sinoflow::inline runtime
