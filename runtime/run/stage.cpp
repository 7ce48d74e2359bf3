#include "runtime/run/stage.hpp"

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

void warn_of_cleaning(const Surroundings& run, std::size_t step, Census census, std::size_t values) {
  StepOutlet outlet(run, step);
  Cleaned all = outlet.whole(Cleaned{census, values});
  // A mask, or a bound on the values, fills the air of a good reconstruction with zeros.
  if (outlet.step().entry->about.is_reconstruction) all.census.zeros = 0;
  for (const std::string& warning : all.census.warnings(all.values)) outlet.warn(warning);
}

}  // namespace sinoflow
