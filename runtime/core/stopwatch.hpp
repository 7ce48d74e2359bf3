#pragma once

#include <chrono>

namespace sinoflow::inline runtime {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  /// The seconds so far, after which it starts again.
  double lap() {
    const Clock::time_point then = start_;
    start_ = Clock::now();
    return std::chrono::duration<double>(start_ - then).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace sinoflow::inline runtime
