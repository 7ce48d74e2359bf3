#include "runtime/run/stage.hpp"

#include <fmt/core.h>

namespace sinoflow {

void warn_of_cleaning(const Surroundings& run, std::size_t step, std::size_t count) {
  if (count == 0) return;
  run.journal.warn(fmt::format("{}: {} of its values came out as NaN or infinity, and were set to 0",
                               run.plan.trace[step].step->name.method, count));
}

}  // namespace sinoflow
