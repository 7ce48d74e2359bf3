#pragma once

#include <span>
#include <string>

#include "runtime/core/budget.hpp"
#include "runtime/core/mapping.hpp"

namespace sinoflow::inline runtime {

/// Leased, page-aligned memory. Destroying it lowers the resident size at once. Do not rely on its contents.
class Buffer {
 public:
  Buffer() = default;
  Buffer(MemoryBudget& budget, std::string owner, Bytes size);

  /// A build with assertions fills it with NaN, so that code which counts on fresh pages being zero fails its
  /// tests.
#ifdef NDEBUG
  static constexpr bool is_filled_at_once = false;
#else
  static constexpr bool is_filled_at_once = true;
#endif

  /// What a buffer of `size` takes from the budget.
  static Bytes cost(Bytes size) { return round_up(size, page_size()); }

  std::byte* data() const { return mapping_.bytes().data(); }
  Bytes size() const { return bytes().size(); }
  std::span<std::byte> bytes() const { return mapping_.bytes(); }

  template <class T>
  std::span<T> as() const {
    return {reinterpret_cast<T*>(data()), size() / sizeof(T)};
  }

 private:
  // In this order, so that the pages are gone before their lease is.
  Lease lease_;
  Mapping mapping_;
};

}  // namespace sinoflow::inline runtime
