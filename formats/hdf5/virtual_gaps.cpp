#include "formats/hdf5/virtual_gaps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "runtime/core/error.hpp"

namespace sinoflow::inline formats::hdf5 {
namespace {

using Marks = std::vector<bool>;

/// The mappings that fill the same part of a frame.
using Module = std::vector<const VirtualMapping*>;

std::vector<Module> modules_of(const Dataset& dataset, std::size_t axis) {
  std::map<Extent, std::size_t> numbers;
  std::vector<Module> modules;
  for (const VirtualMapping& mapping : dataset.mappings()) {
    Extent key;
    for (std::size_t other = 0; other < mapping.to.size(); ++other) {
      if (other == axis) continue;
      key.push_back(mapping.to[other].size());
      for (const Run& run : mapping.to[other]) key.insert(key.end(), {run.target, run.length});
    }
    const auto [entry, is_new] = numbers.try_emplace(std::move(key), modules.size());
    if (is_new) modules.emplace_back();
    modules[entry->second].push_back(&mapping);
  }
  return modules;
}

bool fills(const Runs& to, std::size_t index) {
  const auto run = std::ranges::upper_bound(to, index, {}, &Run::target_end);
  return run != to.end() && run->target <= index;
}

/// Each set of modules that some wanted pixel lies in, once.
std::set<Marks> sets_at_pixels(const std::vector<Module>& modules, const Selection& wanted,
                               std::size_t axis) {
  std::set<Marks> sets{Marks(modules.size(), true)};
  for (std::size_t other = 0; other < wanted.axes.size(); ++other) {
    if (other == axis) continue;
    std::set<Marks> narrowed;
    Marks before;
    for (const Run& run : wanted.axes[other].runs) {
      for (std::size_t index = run.start; index < run.end(); ++index) {
        Marks here(modules.size());
        for (std::size_t number = 0; number < modules.size(); ++number)
          here[number] = fills(modules[number].front()->to[other], index);
        if (here == before) continue;
        for (Marks set : sets) {
          for (std::size_t number = 0; number < set.size(); ++number)
            set[number] = set[number] && here[number];
          narrowed.insert(std::move(set));
        }
        before = std::move(here);
      }
    }
    sets = std::move(narrowed);
  }
  return sets;
}

/// Of the wanted frames, by their targets.
Marks frames_given(const std::vector<Module>& modules, const Marks& set, const Runs& frames,
                   std::size_t axis) {
  Marks given(frames.back().target_end());
  for (std::size_t number = 0; number < modules.size(); ++number) {
    if (!set[number]) continue;
    for (const VirtualMapping* mapping : modules[number]) {
      for (const Run& run : compose(mapping->to[axis], frames))
        std::fill_n(given.begin() + static_cast<std::ptrdiff_t>(run.target), run.length, true);
    }
  }
  return given;
}

}  // namespace

void require_even_gaps(const Dataset& dataset, const Selection& wanted, std::size_t axis) {
  const std::vector<Module> modules = modules_of(dataset, axis);
  const Runs& frames = wanted.axes[axis].runs;
  if (modules.size() < 2 || frames.empty()) return;

  Marks has_some(frames.back().target_end());
  Marks lacks_some(has_some.size());
  for (const Marks& set : sets_at_pixels(modules, wanted, axis)) {
    const Marks given = frames_given(modules, set, frames, axis);
    if (std::ranges::count(given, true) == 0) continue;
    for (std::size_t target = 0; target < given.size(); ++target)
      (given[target] ? has_some : lacks_some)[target] = true;
  }
  std::vector<std::size_t> uneven;
  for (const Run& run : frames) {
    for (std::size_t index = 0; index < run.length; ++index) {
      if (has_some[run.target + index] && lacks_some[run.target + index]) uneven.push_back(run.start + index);
    }
  }
  if (uneven.empty()) return;
  throw Error(
      fmt::format("{} is incomplete: {} no source for a part that other frames have", dataset.name(),
                  uneven.size() == 1 ? fmt::format("frame {} has", uneven.front())
                                     : fmt::format("{} frames, from {} to {}, have", uneven.size(),
                                                   uneven.front(), uneven.back())),
      "If a module of the detector failed, leave it or those frames out with the loader's 'preview'.");
}

}  // namespace sinoflow::inline formats::hdf5
