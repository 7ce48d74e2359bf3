#include "formats/storage/space_reservation.hpp"

#include <fcntl.h>

#include <cerrno>

namespace sinoflow::inline formats {

int reserve_space(int descriptor, Range bytes) {
  while (fallocate(descriptor, 0, static_cast<off_t>(bytes.begin), static_cast<off_t>(bytes.size())) != 0) {
    if (errno != EINTR) return errno;
  }
  return 0;
}

bool is_lack_of_room(int error) { return error == ENOSPC || error == EDQUOT || error == EFBIG; }

SpaceReservation::SpaceReservation(int descriptor, Range bytes, Bytes step)
    : begin_(bytes.begin), end_(bytes.begin) {
  const auto reserve = [this, descriptor, bytes, step](const std::stop_token& stop) {
    while (end_ < bytes.end && error_ == 0 && !stop.stop_requested()) {
      const Range next = bytes.piece(end_, step);
      error_ = reserve_space(descriptor, next);
      if (error_ == 0) end_ = next.end;
    }
  };
  constexpr Bytes quick = 16_MiB;
  if (bytes.size() <= quick) {
    reserve({});
  } else {
    thread_ = std::jthread(reserve);
  }
}

}  // namespace sinoflow::inline formats
