#include "engine/report/timeline.hpp"

#include "runtime/core/ticker.hpp"
#include "runtime/host/usage.hpp"

namespace sinoflow {

Timeline::Timeline(Stopwatch watch, Bytes baseline)
    : watch_(watch),
      baseline_(baseline),
      ticker_(start_ticker(std::chrono::milliseconds(25), [this] { read_memory(); })) {
  read_memory();
}

void Timeline::section_started(std::size_t section) {
  section_starts_.push_back({section, watch_.seconds()});
  read_memory();
}

void Timeline::read_memory() {
  const std::scoped_lock lock(reading_);
  memory_.add({watch_.seconds(), std::max(resident_bytes(), baseline_) - baseline_});
}

}  // namespace sinoflow
