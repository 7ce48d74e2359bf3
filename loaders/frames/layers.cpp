#include "loaders/frames/layers.hpp"

#include <algorithm>
#include <unordered_map>

namespace sinoflow::loaders {

std::size_t Layers::index_of(std::size_t slice) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(cuts, slice) - cuts.begin()) - 1;
}

std::size_t Layers::thickest() const {
  std::size_t most = 0;
  for (std::size_t layer = 0; layer + 1 < cuts.size(); ++layer) most = std::max(most, (*this)[layer].size());
  return most;
}

Layers layers_of(std::span<const std::size_t> chunk_of) {
  std::unordered_map<std::size_t, std::size_t> last_slice;
  for (std::size_t slice = 0; slice < chunk_of.size(); ++slice) last_slice[chunk_of[slice]] = slice;
  Layers layers{{0}};
  std::size_t reach = 0;
  for (std::size_t slice = 0; slice < chunk_of.size(); ++slice) {
    reach = std::max(reach, last_slice[chunk_of[slice]]);
    if (reach == slice) layers.cuts.push_back(slice + 1);
  }
  return layers;
}

Layers layers_of(Range stored, std::size_t chunk) {
  Layers layers{{0}};
  for (std::size_t cut = round_down(stored.begin, chunk) + chunk; cut < stored.end; cut += chunk)
    layers.cuts.push_back(cut - stored.begin);
  layers.cuts.push_back(stored.size());
  return layers;
}

}  // namespace sinoflow::loaders
