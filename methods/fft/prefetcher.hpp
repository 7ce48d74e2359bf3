// For *.simd.cpp files alone.
#pragma once

#include "runtime/core/bytes.hpp"

namespace sinoflow::SINOFLOW_ISA {

/// Memory that will be read soon.
struct Upcoming {
  struct Pieces {
    const void* first = nullptr;
    std::size_t count = 0;
    Bytes size = 0;
    Bytes stride = 0;
  };
  Pieces pieces[2];
};

/// Spreads the fetching of memory over other work. Asking for it all at once would stall the processor.
class Prefetcher {
 public:
  Prefetcher(const Upcoming& upcoming, std::size_t units_of_work) : left_(upcoming) {
    Bytes total = 0;
    for (const Upcoming::Pieces& pieces : upcoming.pieces) total += pieces.count * pieces.size;
    per_unit_ = divide_up(total, units_of_work);
  }

  /// Fetches the share of that much work into the second-level cache.
  void advance(std::size_t units_of_work) {
    std::size_t lines = divide_up(units_of_work * per_unit_, cache_line);
    for (Upcoming::Pieces& pieces : left_.pieces) {
      while (pieces.count > 0) {
        const char* const piece = static_cast<const char*>(pieces.first);
        for (; offset_ < pieces.size; offset_ += cache_line) {
          if (lines-- == 0) return;
          __builtin_prefetch(piece + offset_, 0, 2);
        }
        offset_ = 0;
        if (--pieces.count > 0) pieces.first = piece + pieces.stride;
      }
    }
  }

 private:
  Upcoming left_;
  Bytes per_unit_ = 0;
  Bytes offset_ = 0;
};

}  // namespace sinoflow::SINOFLOW_ISA
