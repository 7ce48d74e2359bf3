#include "formats/hdf5/virtual_gaps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "formats/hdf5/virtual_sources.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::hdf5 {
namespace {

using Marks = std::vector<bool>;

/// The sources that fill the same part of a frame.
struct Module {
  std::vector<Runs> place;
  std::vector<Runs> frames;
};

std::vector<Module> modules_of(const Dataset& dataset, std::size_t axis) {
  std::map<Extent, std::size_t> numbers;
  std::vector<Module> modules;
  for (const VirtualSource& source : sources_of(dataset)) {
    Extent key;
    for (std::size_t other = 0; other < source.to.size(); ++other) {
      const Runs& runs = source.to[other];
      if (other != axis) key.insert(key.end(), {runs.start, runs.stride, runs.count, runs.block});
    }
    const auto [entry, is_new] = numbers.try_emplace(std::move(key), modules.size());
    if (is_new) modules.push_back({source.to, {}});
    modules[entry->second].frames.push_back(source.to[axis]);
  }
  return modules;
}

/// Each set of modules that some pixel of `box` lies in, once.
std::set<Marks> sets_at_pixels(const std::vector<Module>& modules, std::size_t axis, const Box& box) {
  std::set<Marks> sets{Marks(modules.size(), true)};
  for (std::size_t other = 0; other < box.corner.size(); ++other) {
    if (other == axis) continue;
    std::set<Marks> narrowed;
    Marks before;
    for (std::size_t index = box.corner[other]; index < box.corner[other] + box.size[other]; ++index) {
      Marks here(modules.size());
      for (std::size_t number = 0; number < modules.size(); ++number)
        here[number] = modules[number].place[other].ordinal_of(index).has_value();
      if (here == before) continue;
      for (Marks set : sets) {
        for (std::size_t number = 0; number < set.size(); ++number) set[number] = set[number] && here[number];
        narrowed.insert(std::move(set));
      }
      before = std::move(here);
    }
    sets = std::move(narrowed);
  }
  return sets;
}

Marks frames_given(const std::vector<Module>& modules, const Marks& set, std::size_t length) {
  Marks given(length);
  for (std::size_t number = 0; number < modules.size(); ++number) {
    if (!set[number]) continue;
    for (const Runs& runs : modules[number].frames) {
      const Range reach = runs.bounds(length);
      for (std::size_t index = reach.begin; index < reach.end; ++index) {
        if (runs.ordinal_of(index)) given[index] = true;
      }
    }
  }
  return given;
}

}  // namespace

std::optional<std::string> uneven_gaps(const Dataset& dataset, std::size_t axis, const Box& box,
                                       std::span<const std::size_t> indices) {
  if (dataset.storage().kind != Storage::Kind::mapped) return std::nullopt;
  const std::vector<Module> modules = modules_of(dataset, axis);
  const std::size_t length = dataset.extent()[axis];
  const auto is_throughout = [&](const Module& module) {
    return module.frames.front().is_unbroken() && module.frames.front().bounds(length).size() == length;
  };
  if (modules.size() < 2 || std::ranges::all_of(modules, is_throughout)) return std::nullopt;

  Marks needed(length, indices.empty());
  for (const std::size_t index : indices) {
    if (index < length) needed[index] = true;
  }
  Marks has_some(length);
  Marks lacks_some(length);
  for (const Marks& set : sets_at_pixels(modules, axis, box)) {
    const Marks given = frames_given(modules, set, length);
    bool is_a_gap = true;
    for (std::size_t index = 0; index < length; ++index)
      is_a_gap = is_a_gap && !(needed[index] && given[index]);
    for (std::size_t index = 0; index < length && !is_a_gap; ++index) {
      if (needed[index]) (given[index] ? has_some : lacks_some)[index] = true;
    }
  }

  std::size_t count = 0;
  std::size_t first = 0;
  std::size_t last = 0;
  for (std::size_t index = 0; index < length; ++index) {
    if (!has_some[index] || !lacks_some[index]) continue;
    if (count++ == 0) first = index;
    last = index;
  }
  if (count == 0) return std::nullopt;
  return fmt::format("{} is incomplete: {} no source for a part that other frames have", dataset.name(),
                     count == 1 ? fmt::format("frame {} has", first)
                                : fmt::format("{} frames, from {} to {}, have", count, first, last));
}

void require_even_gaps(const Dataset& dataset, std::size_t axis) {
  if (const auto gaps = uneven_gaps(dataset, axis, Box::whole(dataset.extent()))) throw Error(*gaps);
}

void require_mapped_along(const Dataset& dataset, std::size_t axis) {
  if (dataset.storage().kind != Storage::Kind::mapped) return;
  const std::vector<VirtualSource> sources = sources_of(dataset);
  const std::size_t length = dataset.extent()[axis];
  // The search starts at the last source found, since they are mostly in order.
  std::size_t latest = 0;
  for (std::size_t index = 0; index < length;) {
    std::size_t tried = 0;
    for (; tried < sources.size() && !sources[latest].to[axis].ordinal_of(index); ++tried)
      latest = (latest + 1) % sources.size();
    if (tried == sources.size()) {
      throw Error(fmt::format("{} is incomplete: index {} of axis {} was never written", dataset.name(),
                              index, axis));
    }
    const Runs& runs = sources[latest].to[axis];
    index = runs.is_unbroken() ? runs.bounds(length).end : index + 1;
  }
}

}  // namespace sinoflow::hdf5
