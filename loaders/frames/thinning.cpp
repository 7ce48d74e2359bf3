#include "loaders/frames/thinning.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "loaders/frames/selection.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::loaders {

Thinning::Thinning(const std::vector<std::size_t>& previewed, const LoaderOptions& options,
                   std::vector<std::string>& warnings)
    : previewed_(previewed.size()) {
  const std::vector<Range>& ignored = options.ignored_projections;
  for (const Range named : ignored) {
    if (std::ranges::none_of(previewed, [named](std::size_t frame) { return named.contains(frame); })) {
      warnings.push_back(fmt::format(
          "'ignore_projections' names {}, but the preview has no projection there; darks and flats count too",
          frames_in_words(named)));
    }
  }
  for (std::size_t place = 0; place < previewed.size(); place += options.projection_step) {
    if (std::ranges::none_of(ignored, [&](Range named) { return named.contains(previewed[place]); }))
      places_.push_back(place);
  }
  if (places_.empty())
    throw Error("'ignore_projections' leaves no projection", "Name fewer, or widen the preview.");
  frames_ = at_places(previewed, places_);
}

void Thinning::apply(ScanParts& parts) const {
  if (places_.size() == previewed_) return;
  parts.notes.push_back(fmt::format("It loads {} of {}.", places_.size(), counted(previewed_, "projection")));
  keep_views(places_, parts);
}

void keep_views(const std::vector<std::size_t>& places, ScanParts& parts) {
  parts.angles = at_places(parts.angles, places);
  parts.exposures.projections = at_places(parts.exposures.projections, places);
  parts.flat_runs.moments = at_places(parts.flat_runs.moments, places);
  if (auto& shifts = parts.acquisition.shifts)
    shifts = std::make_shared<const std::vector<double>>(at_places(*shifts, places));
}

}  // namespace sinoflow::loaders
