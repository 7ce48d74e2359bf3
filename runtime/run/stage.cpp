#include "runtime/run/stage.hpp"

namespace sinoflow {

void warn_of_cleaning(const Surroundings& run, std::size_t step, Census census, std::size_t values) {
  const Step& maker = *run.plan.trace[step].step;
  // A mask, or a bound on the values, fills the air of a good reconstruction with zeros.
  if (maker.entry->about.is_reconstruction) census.zeros = 0;
  for (const std::string& warning : census.warnings(values))
    run.journal.warn(maker.name.method + ": " + warning);
}

}  // namespace sinoflow
