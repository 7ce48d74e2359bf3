#include "cli/convert/spilled_array.hpp"

#include <algorithm>

#include "cli/convert/tiling.hpp"

namespace sinoflow {
namespace {

std::size_t chunks_in(const ArrayLayout& layout) { return product(grid_of(layout.extent, layout.chunk)); }

std::byte bit_of(std::size_t ordinal) { return std::byte{1} << (ordinal % 8); }

}  // namespace

SpilledArray::SpilledArray(ArrayLayout layout, const std::filesystem::path& folder, MemoryBudget& budget)
    : layout_(std::move(layout)),
      stride_(round_up(layout_.chunk_bytes(), layout_.chunk_bytes() >= 64_KiB ? io_alignment : 1)),
      temporary_(folder),
      name_("the temporary file in " + folder.string()),
      file_(temporary_.path(), name_),
      written_(budget, "spill", memory_for(layout_)) {
  std::ranges::fill(written_.bytes(), std::byte{});
}

Bytes SpilledArray::memory_for(const ArrayLayout& layout) {
  return Buffer::cost(divide_up(chunks_in(layout), 8));
}

std::size_t SpilledArray::ordinal_of(const Extent& index) const {
  std::size_t ordinal = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis)
    ordinal = ordinal * divide_up(layout_.extent[axis], layout_.chunk[axis]) + index[axis];
  return ordinal;
}

bool SpilledArray::read(const Extent& index, std::span<std::byte> values,
                        std::span<std::byte> /*scratch*/) const {
  const std::size_t ordinal = ordinal_of(index);
  const std::scoped_lock lock(mutex_);
  if ((written_.bytes()[ordinal / 8] & bit_of(ordinal)) == std::byte{}) {
    std::ranges::fill(values, std::byte{});
    return false;
  }
  file_.read(ordinal * stride_, values);
  return true;
}

void SpilledArray::write(const Extent& index, std::span<const std::byte> values,
                         std::span<std::byte> /*scratch*/) {
  const std::size_t ordinal = ordinal_of(index);
  const std::scoped_lock lock(mutex_);
  file_.write(ordinal * stride_, values);
  written_.bytes()[ordinal / 8] |= bit_of(ordinal);
}

}  // namespace sinoflow
