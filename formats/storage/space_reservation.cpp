#include "formats/storage/space_reservation.hpp"

#include <fcntl.h>

#include <cerrno>

#include "runtime/core/stopwatch.hpp"

namespace sinoflow::inline formats {

int reserve_space(int descriptor, Range bytes) {
  while (fallocate(descriptor, 0, static_cast<off_t>(bytes.begin), static_cast<off_t>(bytes.size())) != 0) {
    if (errno != EINTR) return errno;
  }
  return 0;
}

bool is_lack_of_room(int error) { return error == ENOSPC || error == EDQUOT || error == EFBIG; }

SpaceReservation::SpaceReservation(int descriptor, Bytes length) {
  static constexpr Bytes first_step = 16_MiB;
  const auto reserve = [this, descriptor, length](const std::stop_token& stop) {
    for (Bytes step = first_step; reserved_ < length && error_ == 0 && !stop.stop_requested();) {
      const Range next = Range{0, length}.piece(reserved_, step);
      const Stopwatch watch;
      error_ = reserve_space(descriptor, next);
      if (error_ == 0) reserved_ = next.end;
      // The writes wait for each step, since it holds the file's lock.
      constexpr double short_wait = 0.002;
      if (watch.seconds() < short_wait) step *= 2;
    }
  };
  if (length <= first_step) {
    reserve({});
  } else {
    thread_ = std::jthread(reserve);
  }
}

}  // namespace sinoflow::inline formats
