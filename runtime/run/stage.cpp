#include "runtime/run/stage.hpp"

#include <fmt/format.h>

namespace sinoflow {
namespace {

struct Cleaned {
  Census census;
  std::size_t values = 0;

  void merge(const Cleaned& other) {
    census.merge(other.census);
    values += other.values;
  }
};

}  // namespace

void review_cleaning(const Surroundings& run, std::size_t step, Census census, std::size_t values) {
  StepOutlet outlet(run, step);
  Cleaned all = outlet.whole(Cleaned{census, values});
  const bool is_reconstruction = outlet.step().entry->about.is_reconstruction;
  // A reconstruction loses whole slices.
  const Shape& shape = run.plan.trace[step].output().shape;
  const std::size_t whole = is_reconstruction ? shape.angles * shape.columns : all.values;
  if (all.census.non_finite > 0 && 2 * all.census.non_finite >= whole) {
    on_behalf_of(outlet.step(), [&] {
      throw Error(fmt::format("{} of its values came out as NaN or infinity, which is half of {} or more",
                              all.census.non_finite, is_reconstruction ? "a slice" : "them"),
                  "Check its parameters and its input: a logarithm, for one, needs transmissions above 0.");
    });
  }
  // A mask, or a bound on the values, fills the air of a good reconstruction with zeros.
  if (is_reconstruction) all.census.zeros = 0;
  for (const std::string& warning : all.census.warnings(all.values)) outlet.warn(warning);
}

}  // namespace sinoflow
