#pragma once

#include <algorithm>
#include <mutex>
#include <thread>

#include "engine/report/memory_history.hpp"
#include "runtime/core/stopwatch.hpp"
#include "runtime/core/ticker.hpp"
#include "runtime/host/usage.hpp"
#include "runtime/method/reporter.hpp"
#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow::engine {

/// What the report's charts show. It reads the resident size for as long as it lives.
class Timeline {
 public:
  struct SectionStart {
    std::size_t section;
    double seconds;
  };
  struct Search {
    const Step* step;
    Curve curve;
  };

  /// All times are those of `watch`, and all sizes count from `baseline`.
  explicit Timeline(Stopwatch watch, Bytes baseline = 0)
      : watch_(watch),
        baseline_(baseline),
        ticker_(start_ticker(std::chrono::milliseconds(25), [this] { read_memory(); })) {
    read_memory();
  }

  void section_started(std::size_t section) {
    section_starts_.push_back({section, watch_.seconds()});
    read_memory();
  }
  void add_search(const Step& step, const Curve& curve) { searches_.push_back({&step, curve}); }
  /// One reading more, at a moment that matters.
  void read_memory() {
    const std::scoped_lock lock(mutex_);
    memory_.add({watch_.seconds(), std::max(resident_bytes(), baseline_) - baseline_});
  }

  MemoryHistory memory() const {
    const std::scoped_lock lock(mutex_);
    return memory_;
  }
  const std::vector<SectionStart>& section_starts() const { return section_starts_; }
  const std::vector<Search>& searches() const { return searches_; }

 private:
  Stopwatch watch_;
  Bytes baseline_;
  MemoryHistory memory_;
  std::vector<SectionStart> section_starts_;
  std::vector<Search> searches_;
  /// Guards `memory_`.
  mutable std::mutex mutex_;
  std::jthread ticker_;
};

}  // namespace sinoflow::engine
