#include "runtime/core/buffer.hpp"

#include <sanitizer/asan_interface.h>

#include <cstring>
#include <utility>

namespace sinoflow {

Buffer::Buffer(MemoryBudget& budget, std::string owner, Bytes size)
    : lease_(budget.lease(std::move(owner), cost(size))), mapping_(cost(size), Pages::huge), size_(size) {
#ifndef NDEBUG
  // NaN as floats, so that code which counts on fresh pages being zero fails its tests.
  if (size > 0) std::memset(data(), 0xFF, size);
#endif
  ASAN_POISON_MEMORY_REGION(data() + size, cost(size) - size);
}

Buffer::Buffer(Buffer&& other) noexcept
    : lease_(std::move(other.lease_)),
      mapping_(std::move(other.mapping_)),
      size_(std::exchange(other.size_, 0)) {}

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  Buffer taken(std::move(other));
  std::swap(lease_, taken.lease_);
  std::swap(mapping_, taken.mapping_);
  std::swap(size_, taken.size_);
  return *this;
}

Buffer::~Buffer() { ASAN_UNPOISON_MEMORY_REGION(data(), mapping_.bytes().size()); }

}  // namespace sinoflow
