// For *.simd.cpp files alone.
#pragma once

#include "kernels/simd/vector.hpp"
#include "runtime/core/bytes.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {

/// Memory that will be used soon.
struct Upcoming {
  struct Pieces {
    const void* first = nullptr;
    std::size_t count = 0;
    Bytes size = 0;
    Bytes stride = 0;
  };
  Pieces pieces[2];
};

/// Spreads the fetching of memory evenly over other work. A processor can wait for only a few dozen cache
/// lines at once, and stalls if it is asked for more.
class Prefetcher {
 public:
  Prefetcher(const Upcoming& upcoming, std::size_t steps) : left_(upcoming) {
    Bytes total = 0;
    for (const Upcoming::Pieces& pieces : upcoming.pieces) total += pieces.count * pieces.size;
    spacing_ = minimum(cache_line, divide_up(total, fetches_per_step * maximum(steps, std::size_t{1})));
    is_done_ = total == 0;
  }

  /// Fetches one step's share into the second-level cache.
  [[gnu::always_inline]] void advance() {
    if (offset_ >= size_ && (is_done_ || !open_next_piece())) return;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < fetches_per_step; ++i, offset_ += spacing_) {
      __builtin_prefetch(piece_ + minimum(offset_, size_), 0, 2);
    }
  }

 private:
  static constexpr std::size_t fetches_per_step = vector_bytes / 16;

  bool open_next_piece() {
    for (Upcoming::Pieces& pieces : left_.pieces) {
      if (pieces.count == 0) continue;
      piece_ = static_cast<const char*>(pieces.first);
      size_ = pieces.size;
      offset_ = 0;
      if (--pieces.count > 0) pieces.first = piece_ + pieces.stride;
      return true;
    }
    is_done_ = true;
    return false;
  }

  Upcoming left_;
  const char* piece_ = nullptr;
  Bytes size_ = 0;
  Bytes offset_ = 0;
  Bytes spacing_ = 0;
  bool is_done_ = false;
};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
