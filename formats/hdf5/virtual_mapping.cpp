#include "formats/hdf5/virtual_mapping.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "formats/hdf5/library.hpp"
#include "formats/hdf5/linked_files.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline formats::hdf5 {
namespace {

/// Along one axis: `count` blocks of indices, `stride` apart. Either the count or the block may be unlimited.
struct Blocks {
  hsize_t start = 0;
  hsize_t stride = 1;
  hsize_t count = 1;
  hsize_t block = 1;

  bool is_unlimited() const { return count == H5S_UNLIMITED || block == H5S_UNLIMITED; }
};

/// For each axis, blocks that ascend.
using Hyperslab = std::vector<std::vector<Blocks>>;

/// Of a union of boxes, such as h5py makes of a list of frames.
Hyperslab irregular_hyperslab(hid_t space, std::size_t rank, const std::string& name,
                              const Attempt& attempt) {
  const std::size_t boxes = attempt(H5Sget_select_hyper_nblocks(space));
  std::vector<hsize_t> corners(2 * rank * boxes);
  attempt(H5Sget_select_hyper_blocklist(space, 0, boxes, corners.data()));
  Hyperslab axes(rank);
  hsize_t values = 1;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    std::vector<std::pair<hsize_t, hsize_t>> ends(boxes);
    for (std::size_t box = 0; box < boxes; ++box)
      ends[box] = {corners[2 * box * rank + axis], corners[(2 * box + 1) * rank + axis] + 1};
    std::ranges::sort(ends);
    hsize_t reached = 0;
    hsize_t length = 0;
    for (const auto& [begin, end] : ends) {
      if (end <= reached) continue;
      axes[axis].push_back({.start = std::max(begin, reached), .block = end - std::max(begin, reached)});
      length += axes[axis].back().block;
      reached = end;
    }
    values *= length;
  }
  if (std::cmp_equal(values, attempt(H5Sget_select_npoints(space)))) return axes;
  throw Error(fmt::format("{} maps a region that is no grid of rectangles, which is not supported", name),
              "Map each rectangle by itself, or copy the values with 'h5repack -l CONTI'.");
}

/// Empty for all of the space.
Hyperslab hyperslab_of(hid_t space, const std::string& name, const Attempt& attempt) {
  if (attempt(H5Sget_select_type(space)) == H5S_SEL_ALL) return {};
  const std::size_t rank = attempt(H5Sget_simple_extent_ndims(space));
  if (attempt(H5Sis_regular_hyperslab(space)) == 0) return irregular_hyperslab(space, rank, name, attempt);
  std::array<hsize_t, H5S_MAX_RANK> start{}, stride{}, count{}, block{};
  attempt(H5Sget_regular_hyperslab(space, start.data(), stride.data(), count.data(), block.data()));
  Hyperslab axes(rank);
  for (std::size_t axis = 0; axis < rank; ++axis)
    axes[axis] = {{start[axis], std::max<hsize_t>(stride[axis], 1), count[axis], block[axis]}};
  return axes;
}

/// From the index to the count along the selection: of the first `most` indices, as far as they are below
/// `length`.
Runs runs_of(const std::vector<Blocks>& axis, std::size_t length, std::size_t most) {
  Runs runs;
  std::size_t done = 0;
  for (Blocks blocks : axis) {
    if (blocks.stride == blocks.block)
      blocks = {.start = blocks.start,
                .block = blocks.is_unlimited() ? H5S_UNLIMITED : blocks.count * blocks.block};
    for (hsize_t number = 0; number < blocks.count && done < most; ++number) {
      const std::size_t start = blocks.start + number * blocks.stride;
      if (start >= length) break;
      const std::size_t taken =
          std::min({static_cast<std::size_t>(blocks.block), length - start, most - done});
      append(runs, {start, taken, done});
      done += taken;
    }
  }
  return runs;
}

VirtualMapping mapping_of(std::string file, std::string dataset, const Hyperslab& to, const Hyperslab& from,
                          const Extent& extent) {
  constexpr std::size_t any = std::numeric_limits<std::size_t>::max();
  VirtualMapping mapping{std::move(file), std::move(dataset)};
  std::size_t unlimited_count = 0;
  for (std::size_t axis = 0; axis < to.size(); ++axis) {
    const bool is_unlimited = to[axis].front().is_unlimited();
    Runs& runs = mapping.to.emplace_back(runs_of(to[axis], is_unlimited ? extent[axis] : any, any));
    for (Run& run : runs) std::swap(run.start, run.target);
    if (is_unlimited) unlimited_count = count_of(runs);
  }
  for (const std::vector<Blocks>& axis : from)
    mapping.from.push_back(runs_of(axis, any, axis.front().is_unlimited() ? unlimited_count : any));
  return mapping;
}

std::string name_from(ssize_t (*get)(hid_t, size_t, char*, size_t), hid_t creation, std::size_t index,
                      const Attempt& attempt) {
  std::string name(attempt(get(creation, index, nullptr, 0)), '\0');
  attempt(get(creation, index, name.data(), name.size() + 1));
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

/// The library ends a dataset at the first numbered file that is missing, even where later ones are there.
void require_last_source(const std::string& pattern, std::size_t missing, const std::string& name,
                         const std::filesystem::path& holder) {
  constexpr std::size_t longest_gap = 16;
  const auto exists = [&](std::size_t number) {
    return find_linked_file(holder, spelt_out(pattern, number), Link::virtual_source).has_value();
  };
  for (std::size_t later = missing + 1; later <= missing + longest_gap && !exists(missing); ++later) {
    if (!exists(later)) continue;
    throw Error(fmt::format("{} is a virtual dataset, and its source {} is missing", name,
                            spelt_out(pattern, missing)),
                fmt::format("Put that file beside {}.", holder.string()));
  }
}

/// Of runs whose starts, or whose targets, count from 0 without a gap.
Extent counts_of(const std::vector<Runs>& axes) {
  Extent counts(axes.size());
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (!axes[axis].empty()) counts[axis] = std::min(axes[axis].back().end(), axes[axis].back().target_end());
  }
  return counts;
}

/// All of a source, as if it were as long as the mapping expects.
std::vector<Runs> whole_source(Extent source, const Extent& mapped) {
  const auto frame = [](const Extent& extent) { return std::span(extent).subspan(1); };
  if (!source.empty() && source.size() == mapped.size() && std::ranges::equal(frame(source), frame(mapped)))
    source = mapped;
  std::vector<Runs> axes;
  axes.reserve(source.size());
  for (const std::size_t length : source) axes.push_back({{0, length, 0}});
  return axes;
}

}  // namespace

bool VirtualMapping::reaches(const Selection& wanted) const {
  for (std::size_t axis = 0; axis < to.size(); ++axis) {
    if (compose(to[axis], wanted.axes[axis].runs).empty()) return false;
  }
  return true;
}

bool VirtualMapping::for_each_part(const Selection& wanted, const Extent& source,
                                   FunctionRef<void(const Selection&)> visit) const {
  const Extent to_counts = counts_of(to);
  const std::vector<Runs> whole = from.empty() ? whole_source(source, to_counts) : std::vector<Runs>();
  const std::vector<Runs>& taken = from.empty() ? whole : from;
  const Extent from_counts = counts_of(taken);
  if (taken.size() != source.size() || product(from_counts) != product(to_counts)) return false;

  Selection part{std::vector<Selection::Axis>(taken.size()), wanted.corner};
  const auto wanted_counts = [&](std::size_t axis) { return compose(to[axis], wanted.axes[axis].runs); };
  std::size_t unused = 0;
  const auto corner = [&](std::size_t axis) -> std::size_t& {
    const std::size_t target_axis = wanted.axes[axis].target_axis;
    return target_axis == Selection::no_axis ? unused : part.corner[target_axis];
  };

  // From the last axis on, those of equal length correspond.
  std::size_t to_rank = to.size();
  std::size_t from_rank = taken.size();
  while (to_rank + from_rank > 0) {
    if (to_rank > 0 && from_rank > 0 && to_counts[to_rank - 1] == from_counts[from_rank - 1]) {
      --to_rank;
      --from_rank;
      part.axes[from_rank] = {compose(taken[from_rank], wanted_counts(to_rank)),
                              wanted.axes[to_rank].target_axis};
    } else if (to_rank > 0 && to_counts[to_rank - 1] == 1) {
      --to_rank;
      corner(to_rank) += wanted_counts(to_rank).front().target;
    } else if (from_rank > 0 && from_counts[from_rank - 1] == 1) {
      --from_rank;
      part.axes[from_rank] = {taken[from_rank]};
    } else {
      break;
    }
  }
  if (to_rank == 0) {
    visit(part);
    return true;
  }

  // The rest are reshaped, as where a grid of frames becomes one stack. Each stretch of the source's last
  // such axis is a part.
  const auto reshape = [&](const auto& deeper, std::size_t axis, std::size_t outer) -> void {
    for (const Run& run : wanted_counts(axis)) {
      for (std::size_t done = 0, length = 1; done < run.length; done += length) {
        std::size_t ordinal = outer * to_counts[axis] + run.start + done;
        if (axis + 1 < to_rank) {
          corner(axis) += run.target + done;
          deeper(deeper, axis + 1, ordinal);
          corner(axis) -= run.target + done;
          continue;
        }
        const std::size_t last = from_rank - 1;
        length = std::min(run.length - done, from_counts[last] - ordinal % from_counts[last]);
        part.axes[last] = {compose(taken[last], {{ordinal % from_counts[last], length, run.target + done}}),
                           wanted.axes[axis].target_axis};
        for (std::size_t slower = last; slower-- > 0;) {
          ordinal /= from_counts[slower + 1];
          part.axes[slower] = {compose(taken[slower], {{ordinal % from_counts[slower], 1, 0}})};
        }
        visit(part);
      }
    }
  };
  reshape(reshape, 0, 0);
  return true;
}

std::vector<VirtualMapping> read_mappings(const Handle& creation, const Extent& extent,
                                          const std::string& name, const std::filesystem::path& holder) {
  const Attempt attempt("cannot read the sources of " + name);
  std::size_t count = 0;
  attempt(H5Pget_virtual_count(*creation, &count));
  std::vector<VirtualMapping> mappings;
  mappings.reserve(count);
  for (std::size_t index = 0; index < count; ++index) {
    const Handle space = attempt.own(H5Pget_virtual_vspace(*creation, index));
    if (H5Sget_select_type(*space) == H5S_SEL_NONE) continue;
    Hyperslab to = hyperslab_of(*space, name, attempt);
    if (to.empty()) {
      for (const std::size_t length : extent) to.push_back({{.block = length}});
    }
    if (to.size() != extent.size())
      throw Error(fmt::format("{} is damaged: its sources do not fit its shape", name));
    const Hyperslab from =
        hyperslab_of(*attempt.own(H5Pget_virtual_srcspace(*creation, index)), name, attempt);
    const std::string file = name_from(H5Pget_virtual_filename, *creation, index, attempt);
    const std::string dataset = name_from(H5Pget_virtual_dsetname, *creation, index, attempt);
    const auto add = [&](std::size_t number) {
      mappings.push_back(mapping_of(spelt_out(file, number), spelt_out(dataset, number), to, from, extent));
    };

    // A mapping whose names are numbered has a source for each block of its unlimited axis.
    const auto unlimited =
        std::ranges::find_if(to, [](const auto& axis) { return axis.front().is_unlimited(); });
    if (unlimited == to.end() || spelt_out(file + dataset, 0) == spelt_out(file + dataset, 1)) {
      add(0);
      continue;
    }
    Blocks& blocks = unlimited->front();
    blocks.count = 1;
    std::size_t number = 0;
    for (; blocks.start < extent[unlimited - to.begin()]; blocks.start += blocks.stride) add(number++);
    require_last_source(file, number, name, holder);
  }

  return mappings;
}

}  // namespace sinoflow::inline formats::hdf5
