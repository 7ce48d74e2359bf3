#include "formats/arrays/numbers.hpp"

#include <fmt/format.h>

#include <memory>

#include "formats/arrays/samples.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline formats {

void for_each_number(const ChunkSource& source, FunctionRef<void(std::size_t, double)> visit) {
  const ArrayLayout& layout = source.layout();
  if (product(layout.extent) == 0) return;
  const auto values = std::make_unique_for_overwrite<std::byte[]>(layout.chunk_bytes());
  const Bytes scratch_bytes = source.decoding().scratch;
  const auto scratch = std::make_unique_for_overwrite<std::byte[]>(scratch_bytes);
  const Box whole = Box::whole(layout.extent);
  const Box grid = layout.grid();
  for (std::size_t number = 0; number < grid.count(); ++number) {
    const Extent index = grid.index(number);
    source.read(index, {values.get(), layout.chunk_bytes()}, {scratch.get(), scratch_bytes});
    const Box chunk = Box::of_chunk(index, layout.chunk);
    Extent line(index.size(), 1);
    if (!line.empty()) line.back() = layout.chunk.back();
    layout.covered_by(index).for_each_piece(line, [&](const Box& piece) {
      const std::byte* const first = &values[chunk.ordinal(piece.corner) * layout.sample.size];
      for (std::size_t at = 0, count = piece.count(), start = whole.ordinal(piece.corner); at < count; ++at)
        visit(start + at, number_at(first + at * layout.sample.size, layout.sample));
    });
  }
}

std::vector<double> read_numbers(const ChunkSource& source) {
  constexpr std::size_t longest_list = std::size_t{1} << 22U;
  const std::size_t count = product(source.layout().extent);
  if (count > longest_list)
    throw Error(fmt::format("{} is too long for a list: it has over {} values", source.name(), longest_list));
  std::vector<double> values(count);
  for_each_number(source, [&](std::size_t index, double value) { values[index] = value; });
  return values;
}

}  // namespace sinoflow::inline formats
