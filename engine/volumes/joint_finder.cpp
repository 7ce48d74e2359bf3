#include "engine/volumes/joint_finder.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "loaders/volumes/stitched_scan.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::engine {
namespace {

Bytes float_slice_bytes(const Volume& volume) { return volume.as(DType::f32).slice_bytes(Pattern::sinogram); }
Bytes coarse_bytes(const Volume& volume) {
  return volume.shape.rows * CoarseVolume::most_cells * sizeof(float);
}

}  // namespace

double recorded_start(const Volume& volume, double sense) {
  const Placement& placement = volume.placement;
  const double lifted =
      placement.height && placement.pixel_size ? *placement.height / *placement.pixel_size : 0;
  return (static_cast<double>(placement.first_row) + sense * lifted) / placement.steps[1];
}

Bytes JointFinder::leased_bytes(std::span<const NamedVolume> volumes, const IoLimits& limits) {
  Bytes side = 0;
  Bytes reading = 0;
  for (const NamedVolume& named : volumes) {
    side = std::max(
        side, Buffer::cost(float_slice_bytes(named.volume())) + Buffer::cost(coarse_bytes(named.volume())));
    reading = std::max(reading, named.scan->layout().reading.total(limits));
  }
  return 2 * side + reading;
}

JointFinder::Side::Side(const NamedVolume& its_volume, MemoryBudget& budget)
    : named(its_volume),
      slice(budget, "slices", float_slice_bytes(named.volume())),
      memory(budget, "coarse volumes", coarse_bytes(named.volume())),
      coarse{.slices = named.volume().shape.rows, .means = memory.as<float>()},
      is_reduced(coarse.slices) {}

JointFinder::JointFinder(const NamedVolume& first, const NamedVolume& second, MemoryBudget& budget,
                         Workers& workers, const StopRequest& stop)
    : budget_(budget), workers_(workers), stop_(stop), first_(first, budget), second_(second, budget) {}

void JointFinder::reduce(Side& side, Range slices) {
  const std::unique_ptr<Source> source = side.named.scan->open(budget_, workers_);
  std::array<float, CoarseVolume::most_cells> cells{};
  for (std::size_t slice = slices.begin; slice < slices.end; ++slice) {
    if (stop_.is_made()) throw Interrupted();
    if (side.is_reduced[slice]) continue;
    loaders::read_slice_as_floats(*source, side.named.volume(), slice, side.slice.as<float>());
    side.coarse.cells = reduce_slice(side.slice.as<float>(), side.named.volume().shape, side.shift, cells);
    std::copy_n(cells.begin(), side.coarse.cells, side.coarse.slice(slice).begin());
    side.is_reduced[slice] = true;
  }
}

std::optional<OverlapMatch> JointFinder::search(OffsetRange range) {
  Range of_first;
  Range of_second;
  for (std::ptrdiff_t offset = range.first; offset <= range.last; ++offset) {
    of_first = of_first.hull(overlap_at(offset, first_.coarse.slices, second_.coarse.slices));
    of_second = of_second.hull(overlap_at(-offset, second_.coarse.slices, first_.coarse.slices));
  }
  reduce(first_, of_first);
  reduce(second_, of_second);
  return best_offset(first_.coarse, second_.coarse, range);
}

bool JointFinder::align_sideways(std::ptrdiff_t offset) {
  const Range overlap = overlap_at(offset, first_.coarse.slices, second_.coarse.slices);
  const std::size_t middle = overlap.begin + overlap.size() / 2;
  for (const auto& [side, slice] : {std::pair(&first_, middle), std::pair(&second_, middle - offset)})
    loaders::read_slice_as_floats(*side->named.scan->open(budget_, workers_), side->named.volume(), slice,
                                  side->slice.as<float>());
  return shift_second(
      shift_between(first_.slice.as<float>(), second_.slice.as<float>(), first_.named.volume().shape));
}

bool JointFinder::shift_second(PlaneShift shift) {
  if (shift.x == second_.shift.x && shift.y == second_.shift.y) return false;
  second_.shift = shift;
  second_.is_reduced.assign(second_.coarse.slices, false);
  return true;
}

// A sideways shift misleads the search along the axis, and the other way round, so the two take turns.
std::optional<Joint> JointFinder::fit(OffsetRange range) {
  for (int round = 0; round < 4; ++round) {
    const std::optional<OverlapMatch> match = search(range);
    if (!match) break;
    if (!align_sideways(match->offset)) return joint_at(match->offset, match->correlation);
  }
  return std::nullopt;
}

Joint JointFinder::joint_at(std::ptrdiff_t offset, std::optional<double> correlation) {
  const Range overlap = overlap_at(offset, first_.coarse.slices, second_.coarse.slices);
  if (overlap.empty()) return {.offset = offset};
  if (!correlation) align_sideways(offset);
  reduce(first_, overlap);
  reduce(second_, {overlap.begin - offset, overlap.end - offset});
  return {offset, second_.shift, match_levels(first_.coarse, second_.coarse, offset), correlation};
}

Joint JointFinder::recorded_joint(std::ptrdiff_t offset, std::vector<std::string>& warnings) {
  const auto reach = static_cast<std::ptrdiff_t>(offset > 0 ? first_.coarse.slices : second_.coarse.slices);
  if (std::abs(offset) > reach)
    refuse(fmt::format("their records leave a gap of {} slices", std::abs(offset) - reach));
  const Joint joint = joint_at(offset, std::nullopt);
  const Range overlap = overlap_at(offset, first_.coarse.slices, second_.coarse.slices);
  if (!overlap.empty() && (joint.levels.correlation < 0.5 || shows_detail(first_.coarse, overlap)))
    refuse("they show different things where their records say that they overlap, and fit nowhere else");
  if (std::abs(offset) + least_overlap <= reach) {
    warnings.push_back(
        fmt::format("nothing in the overlap of {} and {} shows how they fit, so they lie as recorded",
                    first_.named.name, second_.named.name));
  }
  return joint;
}

Joint JointFinder::find(bool is_recorded, std::vector<std::string>& warnings) {
  const auto recorded = [&](double sense) {
    const double offset =
        recorded_start(second_.named.volume(), sense) - recorded_start(first_.named.volume(), sense);
    return static_cast<std::ptrdiff_t>(std::llround(std::clamp(offset, -1e9, 1e9)));
  };
  const auto near = [](std::ptrdiff_t offset) {
    const std::ptrdiff_t reach = std::max<std::ptrdiff_t>(8, std::abs(offset) / 25);
    return OffsetRange{offset - reach, offset + reach};
  };
  const auto first_slices = static_cast<std::ptrdiff_t>(first_.coarse.slices);
  const auto second_slices = static_cast<std::ptrdiff_t>(second_.coarse.slices);
  // Parts of one scan lie exactly as their rows say.
  const bool is_one_scan =
      is_recorded && first_.named.volume().placement.height == second_.named.volume().placement.height;
  const bool abuts = recorded(1) == first_slices || recorded(1) == -second_slices;
  if (is_one_scan && abuts) return joint_at(recorded(1), std::nullopt);
  for (const double sense : {1, -1}) {
    if (!is_recorded || std::abs(recorded(sense)) > 2 * (first_slices + second_slices)) break;
    const OffsetRange range = near(recorded(sense));
    // The record may be near enough to show a shift that hides the overlap.
    if (!overlap_at(recorded(sense), first_.coarse.slices, second_.coarse.slices).empty())
      align_sideways(recorded(sense));
    if (const std::optional<Joint> joint = fit(range)) return *joint;
  }
  shift_second({});
  if (const std::optional<Joint> joint = fit({-second_slices, first_slices})) {
    if (is_recorded) {
      warnings.push_back(fmt::format("{} starts at slice {} of {}, and not at {} as recorded",
                                     second_.named.name, joint->offset, first_.named.name, recorded(1)));
    }
    return *joint;
  }
  if (!is_recorded) refuse("they record no heights, and no overlap fits clearly better than the others");
  return recorded_joint(recorded(1), warnings);
}

void JointFinder::refuse(const std::string& cause) const {
  throw Error(
      fmt::format("cannot join {} and {}: {}", first_.named.name, second_.named.name, cause),
      fmt::format(
          "Give neighbours one after the other, which overlap by {} slices or more. Each needs the same "
          "angles at its start.",
          least_overlap));
}

}  // namespace sinoflow::engine
