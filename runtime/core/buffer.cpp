#include "runtime/core/buffer.hpp"

#include <cstring>
#include <utility>

namespace sinoflow::inline runtime {

Buffer::Buffer(MemoryBudget& budget, std::string owner, Bytes size)
    : lease_(budget.lease(std::move(owner), cost(size))), mapping_(size, Pages::huge) {
#ifndef NDEBUG
  // NaN as floats, so that code which counts on fresh pages being zero fails its tests.
  if (size > 0) std::memset(data(), 0xFF, size);
#endif
}

}  // namespace sinoflow::inline runtime
