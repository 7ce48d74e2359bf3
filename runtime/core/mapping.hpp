#pragma once

#include <span>

#include "runtime/core/bytes.hpp"

namespace sinoflow {

Bytes page_size();
Bytes huge_page_size();

enum class Pages { small, huge };

/// Addresses straight from the kernel. A page costs memory from its first use until it is discarded.
class Mapping {
 public:
  Mapping() = default;
  /// `size` is a whole number of small pages. With huge pages, the start is aligned to one.
  Mapping(Bytes size, Pages pages);
  Mapping(Mapping&& other) noexcept;
  Mapping& operator=(Mapping&& other) noexcept;
  ~Mapping();

  std::span<std::byte> bytes() const { return bytes_; }
  /// Returns whole pages to the system at once.
  void discard(Bytes offset, Bytes size);

 private:
  std::span<std::byte> bytes_;
};

}  // namespace sinoflow
