#pragma once

#include <vector>

#include "runtime/core/bytes.hpp"

namespace sinoflow::engine {

/// Resident size against time, in a bounded number of readings however long a run lasts. Where readings have
/// to go, the higher of two neighbours stays, so no peak is lost.
class MemoryHistory {
 public:
  struct Reading {
    double seconds = 0;
    Bytes resident = 0;
  };

  static constexpr std::size_t most_readings = 512;

  void add(Reading reading);
  const std::vector<Reading>& readings() const { return readings_; }

 private:
  std::vector<Reading> readings_;
  /// How many of those added each reading stands for, and how many more the last one will.
  std::size_t stride_ = 1;
  std::size_t room_in_last_ = 0;
};

}  // namespace sinoflow::engine
