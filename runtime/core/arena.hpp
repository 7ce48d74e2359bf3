#pragma once

#include <span>
#include <stdexcept>

#include "runtime/core/bytes.hpp"

namespace sinoflow::inline runtime {

/// What `Arena::take<T>(count)` uses up.
template <class T>
constexpr Bytes bytes_for(std::size_t count) {
  return round_up(count * sizeof(T), cache_line);
}

/// Hands out pieces of memory that was leased beforehand. They start on cache lines, and are not initialised.
class Arena {
 public:
  Arena() = default;
  explicit Arena(std::span<std::byte> memory) : free_(memory) {}

  template <class T>
  std::span<T> take(std::size_t count) {
    const Bytes size = bytes_for<T>(count);
    if (size > free_.size()) throw std::logic_error("a method took more memory than it declared");
    const std::span<T> piece{reinterpret_cast<T*>(free_.data()), count};
    free_ = free_.subspan(size);
    return piece;
  }

 private:
  std::span<std::byte> free_;
};

}  // namespace sinoflow::inline runtime
