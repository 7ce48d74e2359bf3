#pragma once

#include <atomic>
#include <thread>

#include "runtime/core/geometry.hpp"

namespace sinoflow::inline formats {

/// Takes the space for a run of a file. Returns 0, or why the file system did not.
int reserve_space(int descriptor, Range bytes);
/// Whether that failure means that the bytes cannot be written either.
bool is_lack_of_room(int error);

/// Takes the space for a file a step at a time, on a thread of its own, so that the writing need
/// not wait for it. In tmpfs, and on file systems that write zeros for it, that would take seconds.
class SpaceReservation {
 public:
  /// The descriptor outlives it.
  SpaceReservation(int descriptor, Bytes length);

  /// From the start.
  Bytes reserved() const { return reserved_; }
  /// As `reserve_space`, so far.
  int error() const { return error_; }

 private:
  std::atomic<Bytes> reserved_ = 0;
  std::atomic<int> error_ = 0;
  std::jthread thread_;
};

}  // namespace sinoflow::inline formats
