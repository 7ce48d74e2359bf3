#include "runtime/core/buffer.hpp"

#include <cstring>
#include <utility>

namespace sinoflow::inline runtime {

Buffer::Buffer(MemoryBudget& budget, std::string owner, Bytes size)
    : lease_(budget.lease(std::move(owner), cost(size))), mapping_(size, Pages::huge) {
  if (is_filled_at_once && size > 0) std::memset(data(), 0xFF, size);
}

}  // namespace sinoflow::inline runtime
