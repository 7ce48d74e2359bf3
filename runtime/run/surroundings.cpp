#include "runtime/run/surroundings.hpp"

namespace sinoflow {

ResolvedStep::ResolvedStep(const Surroundings& run, std::size_t index, const Volume& input)
    : run_(run), index_(index), method_(instantiate(step(), &run.record.side_outputs)) {
  on_behalf_of(step(), [&] {
    for (const std::string& warning : method_->plan(input).warnings) warn(warning);
  });
}

void ResolvedStep::warn(const std::string& message) {
  run_.journal.warn(step().name.method + ": " + message);
}

void ResolvedStep::publish(const std::string& side_output, const Value& value) {
  run_.record.side_outputs[index_][side_output] = value;
  run_.journal.published(step(), side_output, value);
}

}  // namespace sinoflow
