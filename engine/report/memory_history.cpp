#include "engine/report/memory_history.hpp"

#include <algorithm>

namespace sinoflow::engine {

void MemoryHistory::add(Reading reading) {
  if (room_in_last_ > 0) {
    --room_in_last_;
    readings_.back() = std::ranges::max(reading, readings_.back(), {}, &Reading::resident);
    return;
  }
  if (readings_.size() == most_readings) {
    for (std::size_t pair = 0; pair < most_readings / 2; ++pair)
      readings_[pair] =
          std::ranges::max(readings_[2 * pair], readings_[2 * pair + 1], {}, &Reading::resident);
    readings_.resize(most_readings / 2);
    stride_ *= 2;
  }
  readings_.push_back(reading);
  room_in_last_ = stride_ - 1;
}

}  // namespace sinoflow::engine
