#pragma once

#include <thread>

#include "engine/report/memory_history.hpp"
#include "runtime/core/stopwatch.hpp"
#include "runtime/method/reporter.hpp"
#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow {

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
  explicit Timeline(Stopwatch watch, Bytes baseline = 0);

  void section_started(std::size_t section);
  void add_search(const Step& step, const Curve& curve) { searches_.push_back({&step, curve}); }
  /// One reading more, at a moment that matters.
  void read_memory();

  const MemoryHistory& memory() const { return memory_; }
  const std::vector<SectionStart>& section_starts() const { return section_starts_; }
  const std::vector<Search>& searches() const { return searches_; }

 private:
  Stopwatch watch_;
  Bytes baseline_;
  MemoryHistory memory_;
  std::vector<SectionStart> section_starts_;
  std::vector<Search> searches_;
  /// Keeps the readings in the order of their times.
  std::mutex reading_;
  std::jthread ticker_;
};

}  // namespace sinoflow
