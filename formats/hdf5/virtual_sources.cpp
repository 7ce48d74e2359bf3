#include "formats/hdf5/virtual_sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "formats/hdf5/file.hpp"
#include "formats/hdf5/library.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::hdf5 {
namespace {

static_assert(Runs::unlimited == H5S_UNLIMITED);

/// Empty for all of the space. Clears `regular` where it can give only the bounds.
std::vector<Runs> selection_of(const Handle& space, bool& regular, const Attempt& attempt) {
  const H5S_sel_type kind = attempt(H5Sget_select_type(*space));
  if (kind == H5S_SEL_ALL) return {};
  std::vector<Runs> axes(attempt(H5Sget_simple_extent_ndims(*space)));
  std::array<hsize_t, H5S_MAX_RANK> start{}, stride{}, count{}, block{}, last{};
  if (kind == H5S_SEL_HYPERSLABS && H5Sis_regular_hyperslab(*space) > 0) {
    attempt(H5Sget_regular_hyperslab(*space, start.data(), stride.data(), count.data(), block.data()));
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      axes[axis] = {start[axis], std::max<std::size_t>(stride[axis], 1), count[axis],
                    std::max<std::size_t>(block[axis], 1)};
    }
    return axes;
  }
  regular = false;
  attempt(H5Sget_select_bounds(*space, start.data(), last.data()));
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    axes[axis] = {.start = start[axis], .block = last[axis] + 1 - start[axis]};
  }
  return axes;
}

std::string name_from(ssize_t (*get)(hid_t, size_t, char*, size_t), const Handle& creation, std::size_t index,
                      const Attempt& attempt) {
  std::string name(attempt(get(*creation, index, nullptr, 0)), '\0');
  attempt(get(*creation, index, name.data(), name.size() + 1));
  return name;
}

std::string spelt_out(const std::string& pattern, std::size_t number) {
  std::string name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '%' && at + 1 < pattern.size() && pattern[++at] == 'b') {
      name += std::to_string(number);
    } else {
      name += pattern[at];
    }
  }
  return name;
}

/// A mapping whose names are numbered has a source for each run of its unlimited axis.
void add_sources(const VirtualSource& mapping, const Extent& extent, std::vector<VirtualSource>& sources) {
  const auto named = [&](std::size_t number) {
    VirtualSource source = mapping;
    source.file = spelt_out(mapping.file, number);
    source.dataset = spelt_out(mapping.dataset, number);
    return source;
  };
  const auto endless = std::ranges::find(mapping.to, Runs::unlimited, &Runs::count);
  if (endless == mapping.to.end() ||
      (named(0).file == named(1).file && named(0).dataset == named(1).dataset)) {
    sources.push_back(named(0));
    return;
  }
  const std::size_t axis = endless - mapping.to.begin();
  for (std::size_t number = 0; endless->start + number * endless->stride < extent[axis]; ++number) {
    sources.push_back(named(number));
    sources.back().to[axis] = {.start = endless->start + number * endless->stride, .block = endless->block};
  }
}

bool all_chunks_written(const Dataset& dataset, const Storage& storage) {
  if (dataset.size() == 0) return true;
  Extent corner(storage.chunk.size());
  while (dataset.locate(storage, corner)) {
    std::size_t axis = corner.size();
    for (; axis > 0 && (corner[axis - 1] += storage.chunk[axis - 1]) >= dataset.extent()[axis - 1]; --axis) {
      corner[axis - 1] = 0;
    }
    if (axis == 0) return true;
  }
  return false;
}

bool holds(const Dataset& dataset, const std::vector<Runs>& selection) {
  if (selection.size() != dataset.extent().size()) return true;
  for (std::size_t axis = 0; axis < selection.size(); ++axis) {
    const std::size_t end = selection[axis].bounds(Runs::unlimited).end;
    if (end != Runs::unlimited && end > dataset.extent()[axis]) return false;
  }
  return true;
}

Bytes item_bytes(const Dataset& dataset) {
  const Lock lock;
  return H5Tget_size(*Attempt("cannot read " + dataset.name()).own(H5Dget_type(*dataset.handle())));
}

void check_written(const Dataset& dataset, std::size_t axis, Range within, int depth, LibraryNeeds& needs) {
  ++needs.datasets;
  const Storage storage = dataset.storage();
  if (storage.kind == Storage::Kind::other) return;
  if (storage.kind != Storage::Kind::mapped) {
    if (!all_chunks_written(dataset, storage)) {
      throw Error(fmt::format("{} is incomplete: some of its chunks were never written", dataset.name()));
    }
    Bytes chunk = storage.filters.empty() ? 0 : item_bytes(dataset);
    for (const std::size_t length : storage.chunk) chunk *= length;
    needs.largest_filtered_chunk = std::max(needs.largest_filtered_chunk, chunk);
    return;
  }
  require_shallow(dataset, depth);
  std::set<std::pair<std::string, std::string>> checked;
  for (const VirtualSource& source : sources_of(dataset)) {
    if (axis < source.to.size() && source.to[axis].bounds(Runs::unlimited).overlap(within).empty()) continue;
    const Dataset opened = open_source(dataset, source);
    if (!holds(opened, source.from)) {
      throw Error(
          fmt::format("{} is incomplete: it is smaller than {} expects", opened.name(), dataset.name()));
    }
    if (checked.emplace(source.file, source.dataset).second) {
      check_written(opened, 0, {0, Runs::unlimited}, depth + 1, needs);
    }
  }
}

}  // namespace

Range Runs::bounds(std::size_t length) const {
  const bool endless = count == unlimited || block == unlimited;
  return Range{start, endless ? unlimited : start + (count - 1) * stride + block}.overlap({0, length});
}

std::optional<std::size_t> Runs::ordinal_of(std::size_t index) const {
  if (index < start) return std::nullopt;
  const std::size_t run = count == 1 ? 0 : (index - start) / stride;
  const std::size_t in_run = index - start - run * stride;
  if (run >= count || in_run >= block) return std::nullopt;
  return run * block + in_run;
}

std::size_t Runs::index_of(std::size_t ordinal) const {
  return start + ordinal / block * stride + ordinal % block;
}

std::vector<VirtualSource> sources_of(const Dataset& mapped) {
  const Lock lock;
  const Attempt attempt("cannot read the sources of " + mapped.name());
  const Handle creation = attempt.own(H5Dget_create_plist(*mapped.handle()));
  std::size_t count = 0;
  attempt(H5Pget_virtual_count(*creation, &count));
  std::vector<VirtualSource> sources;
  for (std::size_t index = 0; index < count; ++index) {
    const Handle to = attempt.own(H5Pget_virtual_vspace(*creation, index));
    if (H5Sget_select_type(*to) == H5S_SEL_NONE) continue;
    VirtualSource mapping{name_from(H5Pget_virtual_filename, creation, index, attempt),
                          name_from(H5Pget_virtual_dsetname, creation, index, attempt)};
    mapping.to = selection_of(to, mapping.regular, attempt);
    mapping.from =
        selection_of(attempt.own(H5Pget_virtual_srcspace(*creation, index)), mapping.regular, attempt);
    if (mapping.to.empty()) {
      for (const std::size_t length : mapped.extent()) mapping.to.push_back({.block = length});
    }
    if (mapping.to.size() != mapped.extent().size()) {
      throw Error(fmt::format("{} is damaged: its sources do not fit its shape", mapped.name()));
    }
    add_sources(mapping, mapped.extent(), sources);
  }
  return sources;
}

Dataset open_source(const Dataset& mapped, const VirtualSource& source) {
  const auto file = source.file == "." ? mapped.file() : find_linked_file(mapped.file(), source.file);
  if (!file) {
    throw Error(
        fmt::format("{} is a virtual dataset, and its source {} is missing", mapped.name(), source.file),
        fmt::format("Put that file beside {}.", mapped.file().string()));
  }
  return File(*file).open(source.dataset);
}

LibraryNeeds require_written(const Dataset& dataset, std::size_t axis, Range within) {
  LibraryNeeds needs;
  check_written(dataset, axis, within, 0, needs);
  return needs;
}

void require_shallow(const Dataset& mapped, int depth) {
  constexpr int deepest = 8;
  if (depth > deepest) throw Error(fmt::format("the sources of {} go round in a circle", mapped.name()));
}

}  // namespace sinoflow::hdf5
