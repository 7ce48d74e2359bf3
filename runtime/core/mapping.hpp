#pragma once

#include <memory>
#include <span>

#include "runtime/core/bytes.hpp"

namespace sinoflow::inline runtime {

Bytes page_size();
Bytes huge_page_size();

enum class Pages { small, huge };

/// Addresses straight from the kernel. A page costs memory from its first use until it is discarded.
class Mapping {
 public:
  Mapping() = default;
  /// It maps whole small pages. With huge pages, the start is aligned to one.
  Mapping(Bytes wanted, Pages pages);

  std::span<std::byte> bytes() const { return {start_.get(), start_ ? start_.get_deleter().size : 0}; }
  /// Returns whole pages to the system at once.
  void discard(Bytes offset, Bytes size);

 private:
  struct Unmap {
    Bytes size;
    void operator()(std::byte* start) const;
  };

  std::unique_ptr<std::byte, Unmap> start_;
};

/// For memory that is shown to code which may keep the pointer. While the result lives, a Mapping that holds
/// `address` gives up only its pages when it ends, and then reads as zeros.
std::shared_ptr<const void> keep_mapped(const void* address);

}  // namespace sinoflow::inline runtime
