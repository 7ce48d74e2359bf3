// A chunk through one or two filters of HDF5 or Zarr, in buffers of just the declared sizes.
// The first bytes choose the filters, the sample's size, the chunk's length and bitshuffle's block.
#include <algorithm>

#include "formats/codecs/filter_chain.hpp"
#include "runtime/core/error.hpp"

using namespace sinoflow;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr std::size_t header = 5;
  constexpr unsigned kinds = static_cast<unsigned>(Filter::delta) + 1;
  if (size < header) return 0;
  FilterChain chain{.sample_size = Bytes{1} << data[2] % 4};
  chain.chunk_bytes = chain.sample_size * (data[3] + 1);
  if (data[0] < kinds) chain.filters.push_back({static_cast<Filter>(data[0]), data[4]});
  chain.filters.push_back({static_cast<Filter>(data[1] % kinds), data[4]});

  const std::span stored = std::as_bytes(std::span(data, size).subspan(header));
  const std::array sizes = chain.buffer_sizes(stored.size());
  std::vector<std::byte> first(sizes[0]);
  std::vector<std::byte> second(sizes[1]);
  std::ranges::copy(stored, first.begin());
  try {
    declared_size(chain.filters.back(), stored);
  } catch (const Error&) {
  }
  try {
    chain.decode_but_shuffle({first, second}, stored.size(), 0);
  } catch (const Error&) {
  }
  return 0;
}
