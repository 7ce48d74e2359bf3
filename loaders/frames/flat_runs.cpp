#include "loaders/frames/flat_runs.hpp"

#include <algorithm>
#include <numeric>

namespace sinoflow::loaders {
namespace {

std::vector<Range> split_at_projections(std::span<const std::size_t> flats, std::span<const Key> keys) {
  std::vector<Range> runs{{0, 1}};
  for (std::size_t index = 1; index < flats.size(); ++index) {
    const std::span<const Key> between = keys.first(flats[index]).subspan(flats[index - 1] + 1);
    if (std::ranges::find(between, Key::projection) != between.end()) runs.push_back({index, index});
    ++runs.back().end;
  }
  return runs;
}

/// The first and the last stay as they are, so that the runs still span the whole scan.
std::vector<Range> joined_to_few(std::span<const Range> runs) {
  if (runs.size() <= most_flat_runs) return {runs.begin(), runs.end()};
  const std::span<const Range> inner = runs.subspan(1, runs.size() - 2);
  const std::size_t groups = most_flat_runs - 2;
  std::vector<Range> joined{runs.front()};
  for (std::size_t group = 0; group < groups; ++group) {
    joined.push_back(
        {inner[group * inner.size() / groups].begin, inner[(group + 1) * inner.size() / groups - 1].end});
  }
  joined.push_back(runs.back());
  return joined;
}

/// `places` ascend.
float moment_of(double frame, std::span<const double> places) {
  const auto later = std::upper_bound(places.begin() + 1, places.end() - 1, frame);
  const double share = std::clamp((frame - later[-1]) / (later[0] - later[-1]), 0.0, 1.0);
  return static_cast<float>(static_cast<double>(later - places.begin() - 1) + share);
}

}  // namespace

FlatRuns runs_of_flats(std::span<const std::size_t> flats, std::span<const std::size_t> projections,
                       std::span<const Key> keys) {
  const std::vector<Range> all = split_at_projections(flats, keys);
  std::span<const Range> near = all;
  while (near.size() > 1 && flats[near[1].begin] < projections.front()) near = near.subspan(1);
  while (near.size() > 1 && flats[near[near.size() - 2].begin] > projections.back())
    near = near.first(near.size() - 1);

  FlatRuns result{joined_to_few(near)};
  if (result.runs.size() == 1) return result;
  std::vector<double> places;
  for (const Range run : result.runs) {
    const std::span<const std::size_t> frames = flats.subspan(run.begin, run.size());
    places.push_back(std::accumulate(frames.begin(), frames.end(), 0.0) / static_cast<double>(run.size()));
  }
  for (const std::size_t frame : projections)
    result.moments.push_back(moment_of(static_cast<double>(frame), places));
  return result;
}

FlatRuns runs_of_flats(std::span<const std::size_t> places, std::span<const std::size_t> projections,
                       std::size_t stored) {
  std::vector keys(stored + places.size(), Key::projection);
  std::vector<std::size_t> flats;
  for (const std::size_t place : places) {
    flats.push_back(std::min(place, stored) + flats.size());
    keys[flats.back()] = Key::flat;
  }
  const std::vector<std::size_t> all = frames_with(Key::projection, keys, {0, keys.size()});
  std::vector<std::size_t> loaded(projections.size());
  std::ranges::transform(projections, loaded.begin(), [&](std::size_t frame) { return all[frame]; });
  return runs_of_flats(flats, loaded, keys);
}

}  // namespace sinoflow::loaders
