#pragma once

#include "loaders/frames/frame_scan.hpp"
#include "loaders/frames/options.hpp"

namespace sinoflow::loaders {

/// The projections of a preview that are loaded: every nth, without those that are ignored. Angles and all
/// else that is recorded are matched with the whole preview first, and thinned afterwards.
class Thinning {
 public:
  /// `previewed` are stored frames. Refuses a choice that leaves none.
  Thinning(const std::vector<std::size_t>& previewed, const LoaderOptions& options,
           std::vector<std::string>& warnings);

  /// The stored frames to load.
  const std::vector<std::size_t>& frames() const { return frames_; }

  /// To all that `parts` has for each previewed projection.
  void apply(ScanParts& parts) const;

 private:
  std::vector<std::size_t> frames_;
  /// Of those, among the previewed.
  std::vector<std::size_t> places_;
  std::size_t previewed_;
};

/// Of all that `parts` has for each projection, but for the frames themselves.
void keep_views(const std::vector<std::size_t>& places, ScanParts& parts);

/// Those of `all` at `places`. An empty list stays empty.
template <class T>
std::vector<T> at_places(const std::vector<T>& all, const std::vector<std::size_t>& places) {
  std::vector<T> picked;
  for (std::size_t index = 0; index < places.size() && !all.empty(); ++index)
    picked.push_back(all[places[index]]);
  return picked;
}

}  // namespace sinoflow::loaders
