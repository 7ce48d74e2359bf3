#include "runtime/report/chronicle.hpp"

#include "runtime/core/ticker.hpp"
#include "runtime/host/usage.hpp"

namespace sinoflow {

Chronicle::Chronicle(Stopwatch watch)
    : watch_(watch), ticker_(start_ticker(std::chrono::milliseconds(25), [this] { read_memory(); })) {
  read_memory();
}

void Chronicle::section_started(std::size_t section) {
  section_starts_.push_back({section, watch_.seconds()});
  read_memory();
}

void Chronicle::read_memory() {
  const std::scoped_lock lock(reading_);
  memory_.add({watch_.seconds(), resident_bytes()});
}

}  // namespace sinoflow
