#include "loaders/hdf5/map_chunks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "formats/hdf5/virtual_sources.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow {
namespace {

using hdf5::Dataset;
using hdf5::Runs;
using hdf5::Storage;

struct Wanted {
  /// In the dataset at hand.
  std::size_t stored = 0;
  /// Among the chosen frames.
  std::size_t chosen = 0;
};

/// What is wanted of one source of a virtual dataset.
struct SourceRequest {
  const hdf5::VirtualSource* source = nullptr;
  /// The size of a frame as the mapping has it, where it takes all of the source.
  std::optional<std::pair<std::size_t, std::size_t>> whole_frame;
  Crop crop;
  std::vector<Wanted> frames;
};

/// Where `wanted` lies in the source, if the mapping carries it over in one piece.
std::optional<Range> carried_over(Range wanted, const Runs& to, const Runs& from) {
  const Range covered = to.bounds(Runs::unlimited);
  if (!to.is_unbroken() || !from.is_unbroken() || !covered.contains(wanted) ||
      covered.size() != from.bounds(Runs::unlimited).size()) {
    return std::nullopt;
  }
  const std::size_t begin = from.start + wanted.begin - to.start;
  return Range{begin, begin + wanted.size()};
}

class Mapper {
 public:
  Mapper(std::string name, std::span<const std::size_t> frames, DType dtype)
      : name_(std::move(name)), frames_(frames), dtype_(dtype) {
    map_.frames.resize(frames.size());
  }

  /// `wanted` ascends. Returns false where the frames cannot be mapped.
  bool add(const Dataset& dataset, StoredAxes axes, std::span<const Wanted> wanted, Crop crop, int depth) {
    if (dataset.sample_type().loaded() != dtype_) return false;
    const Storage storage = dataset.storage();
    if (storage.kind == Storage::Kind::other) return false;
    if (storage.kind == Storage::Kind::mapped) return add_virtual(dataset, axes, wanted, crop, depth);
    add_array(dataset, storage, axes, wanted, crop);
    return true;
  }

  ChunkMap finish() && {
    std::ranges::sort(unwritten_);
    if (!unwritten_.empty()) refuse_unwritten(name_ + at_fault_, unwritten_);
    return std::move(map_);
  }

 private:
  void note_unwritten(const Dataset& dataset, const Wanted& frame) {
    if (unwritten_.empty() && dataset.name() != name_) at_fault_ = fmt::format(" (from {})", dataset.name());
    unwritten_.push_back(frames_[frame.chosen]);
  }

  void add_array(const Dataset& dataset, const Storage& storage, StoredAxes axes,
                 std::span<const Wanted> wanted, Crop crop) {
    const SampleType sample = dataset.sample_type();
    const Shape chunk = axes.shape_of(storage.chunk);
    map_.arrays.push_back({std::filesystem::absolute(dataset.file()),
                           dataset.name(),
                           sample,
                           chunk,
                           axes.order,
                           {storage.filters, sample.size, chunk.voxels() * sample.size},
                           crop});
    const std::size_t stored_frames = axes.shape_of(dataset.extent()).angles;
    const Bytes file_size = std::filesystem::file_size(dataset.file());
    std::size_t layer_end = 0;
    bool written = false;
    for (const Wanted& frame : wanted) {
      if (frame.stored >= layer_end && frame.stored < stored_frames) {
        layer_end = round_down(frame.stored, chunk.angles) + chunk.angles;
        written = add_layer(dataset, storage, axes, layer_end - chunk.angles, file_size);
      }
      if (written && frame.stored < stored_frames) {
        map_.frames[frame.chosen] = {map_.layers.size() - 1, frame.stored % chunk.angles};
      } else {
        note_unwritten(dataset, frame);
      }
    }
  }

  /// Of the latest array. Returns false where one of its chunks was never written.
  bool add_layer(const Dataset& dataset, const Storage& storage, StoredAxes axes, std::size_t first_frame,
                 Bytes file_size) {
    const ChunkedArray& array = map_.arrays.back();
    const std::size_t first_chunk = map_.chunks.size();
    for (std::size_t row = array.chunk_rows().begin; row < array.chunk_rows().end; ++row) {
      for (std::size_t column = array.chunk_columns().begin; column < array.chunk_columns().end; ++column) {
        const std::optional<ChunkPlace> place = dataset.locate(
            storage, axes.to_stored(first_frame, row * array.chunk.rows, column * array.chunk.columns));
        if (!place) return false;
        const Bytes size = array.is_encoded() ? place->size : array.encoding.chunk_bytes;
        if (place->offset > file_size || size > file_size - place->offset) {
          throw Error(
              fmt::format("{} is truncated: frame {} lies past the end of the file", array.name, first_frame),
              "Copy the file again, or wait until it is written.");
        }
        map_.chunks.push_back(*place);
      }
    }
    map_.layers.push_back({map_.arrays.size() - 1, first_chunk});
    return true;
  }

  bool add_virtual(const Dataset& dataset, StoredAxes axes, std::span<const Wanted> wanted, Crop crop,
                   int depth) {
    hdf5::require_shallow(dataset, depth);
    std::vector<hdf5::VirtualSource> sources = hdf5::sources_of(dataset);
    std::ranges::reverse(sources);  // A later one hides an earlier.
    // Writers often map each frame by itself: all that comes from one place is asked for at once.
    std::map<std::tuple<std::string, std::string, std::size_t, std::size_t>, SourceRequest> requests;
    std::vector<bool> found(wanted.size());
    for (const hdf5::VirtualSource& source : sources) {
      std::optional<SourceRequest> request = request_from(source, axes, wanted, crop, found);
      if (!request) return false;
      if (request->frames.empty()) continue;
      const auto [entry, is_new] = requests.try_emplace(
          {source.file, source.dataset, request->crop.rows.begin, request->crop.columns.begin}, *request);
      if (is_new) continue;
      SourceRequest& joint = entry->second;
      if (request->whole_frame) joint.whole_frame = request->whole_frame;
      joint.frames.insert(joint.frames.end(), request->frames.begin(), request->frames.end());
    }
    for (std::size_t index = 0; index < wanted.size(); ++index) {
      if (!found[index]) note_unwritten(dataset, wanted[index]);
    }
    return std::ranges::all_of(
        requests, [&](auto& entry) { return add_source(dataset, axes.order, entry.second, depth); });
  }

  /// Takes the frames that `source` gives and that are not yet `found`. Nothing where it gives only parts of
  /// them.
  static std::optional<SourceRequest> request_from(const hdf5::VirtualSource& source, StoredAxes axes,
                                                   std::span<const Wanted> wanted, Crop crop,
                                                   std::vector<bool>& found) {
    const auto [to_frames, to_rows, to_columns] = axes.from_stored(source.to, Runs{});
    const Range reach = to_frames.bounds(Runs::unlimited);
    const auto first = std::ranges::lower_bound(wanted, reach.begin, {}, &Wanted::stored);
    const auto last = std::ranges::lower_bound(wanted, reach.end, {}, &Wanted::stored);
    const Range rows = to_rows.bounds(Runs::unlimited);
    const Range columns = to_columns.bounds(Runs::unlimited);
    SourceRequest request{.source = &source};
    if (first == last || rows.overlap(crop.rows).empty() || columns.overlap(crop.columns).empty())
      return request;
    if (!source.regular || source.from.size() == 1 || source.from.size() > 3) return std::nullopt;

    std::array from{Runs{.block = Runs::unlimited}, Runs{.block = rows.size()},
                    Runs{.block = columns.size()}};
    if (source.from.empty()) {
      request.whole_frame = {rows.size(), columns.size()};
    } else {
      from = StoredAxes{source.from.size(), axes.order}.from_stored(source.from, Runs{});
    }
    const std::optional<Range> source_rows = carried_over(crop.rows, to_rows, from[1]);
    const std::optional<Range> source_columns = carried_over(crop.columns, to_columns, from[2]);
    if (!source_rows || !source_columns) return std::nullopt;
    request.crop = {*source_rows, *source_columns};
    for (auto frame = first; frame != last; ++frame) {
      const std::optional<std::size_t> ordinal = to_frames.ordinal_of(frame->stored);
      if (!ordinal || found[frame - wanted.begin()]) continue;
      found[frame - wanted.begin()] = true;
      request.frames.push_back({from[0].index_of(*ordinal), frame->chosen});
    }
    return request;
  }

  bool add_source(const Dataset& mapped, Pattern order, SourceRequest& request, int depth) {
    const Dataset source = hdf5::open_source(mapped, *request.source);
    const StoredAxes axes{source.extent().size(), order};
    if (axes.rank != 2 && axes.rank != 3) return false;
    const Shape shape = axes.shape_of(source.extent());
    if (request.whole_frame && request.whole_frame != std::pair(shape.rows, shape.columns)) return false;
    if (request.crop.rows.end > shape.rows || request.crop.columns.end > shape.columns) return false;
    std::ranges::sort(request.frames, {}, &Wanted::stored);
    return add(source, axes, request.frames, request.crop, depth + 1);
  }

  std::string name_;
  std::span<const std::size_t> frames_;
  DType dtype_;
  ChunkMap map_;
  std::vector<std::size_t> unwritten_;
  /// Names the source in which the first of those should have been.
  std::string at_fault_;
};

}  // namespace

std::optional<ChunkMap> map_chunks(const Dataset& dataset, StoredAxes axes,
                                   std::span<const std::size_t> frames, Crop crop) {
  std::vector<Wanted> wanted(frames.size());
  for (std::size_t index = 0; index < frames.size(); ++index) wanted[index] = {frames[index], index};
  Mapper mapper(dataset.name(), frames, dataset.sample_type().loaded());
  if (!mapper.add(dataset, axes, wanted, crop, 0)) return std::nullopt;
  return std::move(mapper).finish();
}

void refuse_unwritten(const std::string& dataset, std::span<const std::size_t> frames) {
  const std::string which = frames.size() == 1 ? fmt::format("frame {} was", frames.front())
                                               : fmt::format("{} frames, from {} to {}, were", frames.size(),
                                                             frames.front(), frames.back());
  throw Error(fmt::format("{} is incomplete: {} never written", dataset, which),
              "If the scan was aborted, leave them out: projections with 'preview', darks and flats with "
              "'ignore_darks' and 'ignore_flats'.");
}

}  // namespace sinoflow
