#include "formats/hdf5/reader.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "formats/hdf5/file.hpp"
#include "formats/hdf5/linked_files.hpp"
#include "formats/hdf5/virtual_gaps.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/io_pool.hpp"

namespace sinoflow::inline formats::hdf5 {
namespace {

constexpr std::size_t most_open_sources = 4;
/// With its file, and that file's cache of metadata.
constexpr Bytes open_source_bytes = 1_MiB;
/// Beyond any real nesting of virtual datasets.
constexpr int deepest_source = 8;

/// The targets along the axis of frames that have values, and those that lack some.
class FrameMarks {
 public:
  FrameMarks(const Selection& wanted, std::size_t axis)
      : axis_(axis), lacking_(wanted.along(axis) == nullptr ? 1 : count_of(wanted.along(axis)->runs)) {}

  void mark(const Selection& part, std::vector<bool>& marks) const {
    for (const Range range : part.corner.empty() ? std::vector{Range{0, 1}} : part.targets_along(axis_))
      std::fill_n(marks.begin() + static_cast<std::ptrdiff_t>(range.begin), range.size(), true);
  }

  /// Of the part of `part` that lies in `box`.
  void mark_lacking(Selection part, const Box& box, const Dataset& dataset) {
    for (std::size_t axis = 0; axis < part.axes.size(); ++axis) {
      Runs& runs = part.axes[axis].runs;
      runs = within(runs, {box.corner[axis], box.corner[axis] + box.size[axis]});
      if (runs.empty()) return;
    }
    mark(part, lacking_);
    if (at_fault.empty()) at_fault = dataset.name();
  }

  /// Returns whether any of `part` lies past the end of `dataset`, as of a source whose writer was stopped.
  bool mark_beyond(const Selection& part, const Dataset& dataset) {
    bool reaches_beyond = false;
    for (std::size_t axis = 0; axis < part.axes.size(); ++axis) {
      if (part.axes[axis].runs.back().end() <= dataset.extent()[axis]) continue;
      Box beyond = Box::whole(Extent(part.axes.size(), std::numeric_limits<std::size_t>::max() / 2));
      beyond.corner[axis] = dataset.extent()[axis];
      mark_lacking(part, beyond, dataset);
      reaches_beyond = true;
    }
    return reaches_beyond;
  }

  /// Of the frames of `wanted` for which `mapped` has no source at all.
  void mark_unmapped(const Selection& wanted, const Dataset& mapped) {
    const Selection::Axis* const frames = wanted.along(axis_);
    std::vector<bool> is_wanted(lacking_.size());
    std::vector<bool> is_mapped(lacking_.size());
    mark(wanted, is_wanted);
    for (const VirtualMapping& mapping : mapped.mappings()) {
      if (!mapping.reaches(wanted)) continue;
      Selection part{{}, wanted.corner};
      if (frames != nullptr)
        part.axes = {{compose(mapping.to[frames - wanted.axes.data()], frames->runs), axis_}};
      mark(part, is_mapped);
    }
    for (std::size_t frame = 0; frame < lacking_.size(); ++frame) {
      if (!is_wanted[frame] || is_mapped[frame]) continue;
      lacking_[frame] = true;
      if (at_fault.empty()) at_fault = mapped.name();
    }
  }

  std::vector<std::size_t> lacking() const {
    std::vector<std::size_t> frames;
    for (std::size_t frame = 0; frame < lacking_.size(); ++frame) {
      if (lacking_[frame]) frames.push_back(frame);
    }
    return frames;
  }

  std::string at_fault;

 private:
  std::size_t axis_;
  std::vector<bool> lacking_;
};

}  // namespace

Dataset open_source(const Dataset& mapped, const VirtualMapping& mapping) {
  const auto file = mapping.file == "." ? mapped.file()
                                        : find_linked_file(mapped.file(), mapping.file, Link::virtual_source);
  if (!file) {
    throw Error(
        fmt::format("{} is a virtual dataset, and its source {} is missing", mapped.name(), mapping.file),
        fmt::format("Put that file beside {}, or its folder in HDF5_VDS_PREFIX.", mapped.file().string()));
  }
  return File(*file).open(mapping.dataset);
}

Reader::Reader(Dataset dataset, SampleType sample) : root_(std::move(dataset)), sample_(sample) {
  if (root_.is_virtual()) {
    InputFile(root_.file()).require_no_writer();
  } else {
    stored_ = std::make_unique<StoredChunks>(root_, sample);
  }
}

Bytes Reader::open_bytes() const { return stored_ ? 0 : most_open_sources * open_source_bytes; }

Reader::Source Reader::open(const Dataset& mapped, const VirtualMapping& mapping) const {
  Name name{mapped.file().native() + '\0' + mapping.file, mapping.dataset};
  const io::Wait wait;
  const std::lock_guard lock(mutex_);
  if (const auto known = virtual_sources_.find(name); known != virtual_sources_.end())
    return {.mapped = &known->second};
  if (const auto known = std::ranges::find(open_, name, &decltype(open_)::value_type::first);
      known != open_.end()) {
    open_.splice(open_.begin(), open_, known);
    return {known->second};
  }
  if (open_.size() == most_open_sources) open_.pop_back();
  Dataset source = open_source(mapped, mapping);
  if (source.is_virtual())
    return {.mapped = &virtual_sources_.emplace(std::move(name), std::move(source)).first->second};
  return {open_.emplace_front(std::move(name), std::make_shared<StoredChunks>(std::move(source), sample_))
              .second};
}

void Reader::follow(const Dataset& mapped, const Selection& wanted, StoredVisit stored, VirtualVisit visit,
                    int depth) const {
  if (depth > deepest_source)
    throw Error(fmt::format("the sources of {} go round in a circle", mapped.name()));
  visit(mapped, wanted);
  for (const VirtualMapping& mapping : mapped.mappings()) {
    // An unlimited mapping is empty where its source is missing, and the dataset is then shorter.
    if (std::ranges::any_of(mapping.to, &Runs::empty)) open(mapped, mapping);
    if (!mapping.reaches(wanted)) continue;
    const Source source = open(mapped, mapping);
    const Dataset& dataset = source.stored ? source.stored->dataset() : *source.mapped;
    const auto take = [&](const Selection& part) {
      source.stored ? stored(*source.stored, part) : follow(dataset, part, stored, visit, depth + 1);
    };
    if (!mapping.for_each_part(wanted, dataset.extent(), take)) {
      throw Error(fmt::format("{} has the shape ({}), which is not what {} expects", dataset.name(),
                              fmt::join(dataset.extent(), ", "), mapped.name()));
    }
  }
}

void Reader::for_each_part(const Selection& wanted, StoredVisit stored, VirtualVisit mapped) const {
  if (std::ranges::any_of(wanted.axes, &Runs::empty, &Selection::Axis::runs)) return;
  stored_ ? stored(*stored_, wanted) : follow(root_, wanted, stored, mapped, 0);
}

Reader::Survey Reader::survey(const Selection& wanted, std::size_t axis,
                              std::optional<LocatedVisit> located) const {
  Survey survey;
  FrameMarks marks(wanted, axis);
  bool is_first = true;
  const auto locate = [&](const StoredChunks& source, const Selection& part) {
    const Storage& storage = source.storage();
    if (std::exchange(is_first, false) && storage.kind == Storage::Kind::chunked)
      survey.chunk = storage.chunk;
    survey.decoding = survey.decoding.or_else(
        {round_up(source.layout().chunk_bytes(), cache_line) + source.decoding().scratch,
         source.decoding().codec + (stored_ ? 0 : open_source_bytes)});
    bool is_whole = !marks.mark_beyond(part, source.dataset());

    std::vector<ChunkPlace> places;
    for_each_chunk(part, source.dataset().extent(), storage.chunk, [&](const Extent& index) {
      const Box chunk = Box::of_chunk(index, storage.chunk);
      if (const std::optional<ChunkPlace> place = source.locate(chunk.corner)) {
        if (is_whole) places.push_back(*place);
      } else {
        marks.mark_lacking(part, chunk, source.dataset());
        is_whole = false;
      }
    });
    if (is_whole && located) (*located)(source, part, places);
  };
  const auto check = [&](const Dataset& mapped, const Selection& part) {
    marks.mark_beyond(part, mapped);
    marks.mark_unmapped(part, mapped);
    if (part.axes.size() >= 3 && part.along(axis) != nullptr)
      require_even_gaps(mapped, part, part.along(axis) - part.axes.data());

    if (std::vector<std::byte> value = mapped.fill_value(sample_);
        std::ranges::count(survey.gap_values, value) == 0)
      survey.gap_values.push_back(std::move(value));
  };
  for_each_part(wanted, locate, check);
  survey.unwritten = marks.lacking();
  if (marks.at_fault != root_.name()) survey.at_fault = marks.at_fault;
  return survey;
}

std::optional<Dataset> first_stored(const Dataset& dataset) {
  Dataset found = dataset;
  try {
    for (int depth = 0; depth <= deepest_source && !found.mappings().empty(); ++depth)
      found = open_source(found, found.mappings().front());
  } catch (const Error&) {
    return std::nullopt;
  }
  return found.is_virtual() ? std::nullopt : std::optional(found);
}

}  // namespace sinoflow::inline formats::hdf5
