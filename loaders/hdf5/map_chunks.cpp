#include "loaders/hdf5/map_chunks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "formats/hdf5/virtual_gaps.hpp"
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
  /// Where that goes in a loaded frame.
  Corner corner;
  std::vector<Wanted> frames;

  auto region() const {
    return std::tuple(source->file, source->dataset, crop.rows.begin, crop.rows.end, crop.columns.begin,
                      crop.columns.end, corner.row, corner.column);
  }
};

std::size_t pixels_in(const Crop& crop) { return crop.rows.size() * crop.columns.size(); }
Crop shared_by(const Crop& one, const Crop& other) {
  return {one.rows.overlap(other.rows), one.columns.overlap(other.columns)};
}

/// The parts of one frame of a virtual dataset that its sources have given so far.
class Coverage {
 public:
  enum class Claim : std::uint8_t { taken, hidden, too_intricate };

  Claim claim(const Crop& part) {
    constexpr std::size_t most_modules = 256;
    std::size_t hidden = 0;
    for (const Crop& earlier : parts_) hidden += pixels_in(shared_by(earlier, part));
    if (hidden == pixels_in(part)) return Claim::hidden;
    if (hidden > 0 || parts_.size() == most_modules) return Claim::too_intricate;
    parts_.push_back(part);
    pixels_ += pixels_in(part);
    return Claim::taken;
  }

  std::size_t pixels() const { return pixels_; }

 private:
  std::vector<Crop> parts_;
  std::size_t pixels_ = 0;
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

void require_same_modules(const Dataset& dataset, StoredAxes axes, std::span<const Wanted> wanted,
                          Crop crop) {
  if (axes.rank != 3) return;
  std::vector<std::size_t> frames(wanted.size());
  std::ranges::transform(wanted, frames.begin(), &Wanted::stored);
  const Box box{axes.to_stored(0, crop.rows.begin, crop.columns.begin),
                axes.to_stored(1, crop.rows.size(), crop.columns.size())};
  if (const auto gaps = hdf5::uneven_gaps(dataset, axes.frame_axis(), box, frames))
    throw Error(*gaps, "If a module of the detector failed, leave it or those frames out with 'preview'.");
}

class Mapper {
 public:
  Mapper(std::string name, std::span<const std::size_t> frames, Crop crop, DType dtype)
      : name_(std::move(name)), frames_(frames), dtype_(dtype) {
    map_.shape = {frames.size(), crop.rows.size(), crop.columns.size()};
  }

  /// `wanted` ascends. Returns false where the frames cannot be mapped.
  bool add(const Dataset& dataset, StoredAxes axes, std::span<const Wanted> wanted, Crop crop, Corner corner,
           int depth) {
    if (dataset.sample_type().loaded() != dtype_) return false;
    const Storage storage = dataset.storage();
    if (storage.kind == Storage::Kind::other) return false;
    if (storage.kind == Storage::Kind::mapped) return add_virtual(dataset, axes, wanted, crop, corner, depth);
    add_array(dataset, storage, axes, wanted, crop, corner);
    return true;
  }

  ChunkMap finish() && {
    std::ranges::sort(unwritten_);
    unwritten_.erase(std::unique(unwritten_.begin(), unwritten_.end()), unwritten_.end());
    if (!unwritten_.empty()) refuse_unwritten(name_ + at_fault_, unwritten_);
    std::ranges::sort(map_.pieces, {},
                      [](const ChunkMap::Piece& piece) { return std::pair(piece.frame, piece.layer); });
    return std::move(map_);
  }

 private:
  void note_unwritten(const Dataset& dataset, const Wanted& frame) {
    if (unwritten_.empty() && dataset.name() != name_) at_fault_ = fmt::format(" (from {})", dataset.name());
    unwritten_.push_back(frames_[frame.chosen]);
  }

  void add_array(const Dataset& dataset, const Storage& storage, StoredAxes axes,
                 std::span<const Wanted> wanted, Crop crop, Corner corner) {
    const SampleType sample = dataset.sample_type();
    const Shape chunk = axes.shape_of(storage.chunk);
    const auto known = identities_.try_emplace({dataset.file(), dataset.name()}, identities_.size()).first;
    map_.arrays.push_back({std::filesystem::absolute(dataset.file()),
                           dataset.name(),
                           sample,
                           chunk,
                           axes.order,
                           {storage.filters, sample.size, chunk.voxels() * sample.size},
                           crop,
                           corner,
                           known->second});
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
        map_.pieces.push_back({frame.chosen, map_.layers.size() - 1, frame.stored % chunk.angles});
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
    map_.layers.push_back({map_.arrays.size() - 1, first_chunk, first_frame});
    return true;
  }

  bool add_virtual(const Dataset& dataset, StoredAxes axes, std::span<const Wanted> wanted, Crop crop,
                   Corner corner, int depth) {
    hdf5::require_shallow(dataset, depth);
    require_same_modules(dataset, axes, wanted, crop);
    std::vector<hdf5::VirtualSource> sources = hdf5::sources_of(dataset);
    std::ranges::reverse(sources);  // A later one hides an earlier.
    // Writers often map each frame by itself: all that comes from one place is asked for at once.
    std::map<decltype(SourceRequest().region()), SourceRequest> requests;
    std::vector<Coverage> covered(wanted.size());
    for (const hdf5::VirtualSource& source : sources) {
      std::optional<SourceRequest> request = request_from(source, axes, wanted, crop, corner, covered);
      if (!request) return false;
      if (request->frames.empty()) continue;
      const auto [entry, is_new] = requests.try_emplace(request->region(), *request);
      if (is_new) continue;
      SourceRequest& joint = entry->second;
      if (request->whole_frame) joint.whole_frame = request->whole_frame;
      joint.frames.insert(joint.frames.end(), request->frames.begin(), request->frames.end());
    }
    for (std::size_t index = 0; index < wanted.size(); ++index) {
      if (covered[index].pixels() == 0) note_unwritten(dataset, wanted[index]);
    }
    const auto has_gaps = [&](const Coverage& frame) { return frame.pixels() < pixels_in(crop); };
    if (std::ranges::any_of(covered, has_gaps) && !fill_gaps_with(dataset.fill_value())) return false;
    return std::ranges::all_of(
        requests, [&](auto& entry) { return add_source(dataset, axes.order, entry.second, depth); });
  }

  /// Returns false where other gaps have another value. It may be NaN.
  bool fill_gaps_with(float value) {
    const float earlier = map_.gap_value.value_or(value);
    map_.gap_value = value;
    return std::bit_cast<std::uint32_t>(earlier) == std::bit_cast<std::uint32_t>(value);
  }

  /// Takes what `source` gives and is not yet `covered`. Nothing where that is no plain rectangle.
  static std::optional<SourceRequest> request_from(const hdf5::VirtualSource& source, StoredAxes axes,
                                                   std::span<const Wanted> wanted, Crop crop, Corner corner,
                                                   std::vector<Coverage>& covered) {
    const auto [to_frames, to_rows, to_columns] = axes.from_stored(source.to, Runs{});
    const Range reach = to_frames.bounds(Runs::unlimited);
    const auto first = std::ranges::lower_bound(wanted, reach.begin, {}, &Wanted::stored);
    const auto last = std::ranges::lower_bound(wanted, reach.end, {}, &Wanted::stored);
    const Range rows = to_rows.bounds(Runs::unlimited);
    const Range columns = to_columns.bounds(Runs::unlimited);
    SourceRequest request{.source = &source};
    const Crop part = shared_by({rows, columns}, crop);
    if (first == last || pixels_in(part) == 0) return request;
    if (!source.regular || source.from.size() == 1 || source.from.size() > 3) return std::nullopt;

    std::array from{Runs{.block = Runs::unlimited}, Runs{.block = rows.size()},
                    Runs{.block = columns.size()}};
    if (source.from.empty()) {
      request.whole_frame = {rows.size(), columns.size()};
    } else {
      from = StoredAxes{source.from.size(), axes.order}.from_stored(source.from, Runs{});
    }
    const std::optional<Range> source_rows = carried_over(part.rows, to_rows, from[1]);
    const std::optional<Range> source_columns = carried_over(part.columns, to_columns, from[2]);
    if (!source_rows || !source_columns) return std::nullopt;
    request.crop = {*source_rows, *source_columns};
    request.corner = {corner.row + part.rows.begin - crop.rows.begin,
                      corner.column + part.columns.begin - crop.columns.begin};
    for (auto frame = first; frame != last; ++frame) {
      const std::optional<std::size_t> ordinal = to_frames.ordinal_of(frame->stored);
      if (!ordinal) continue;
      const Coverage::Claim claim = covered[frame - wanted.begin()].claim(part);
      if (claim == Coverage::Claim::too_intricate) return std::nullopt;
      if (claim == Coverage::Claim::taken)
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
    return add(source, axes, request.frames, request.crop, request.corner, depth + 1);
  }

  std::string name_;
  std::span<const std::size_t> frames_;
  DType dtype_;
  ChunkMap map_;
  std::map<std::pair<std::filesystem::path, std::string>, std::size_t> identities_;
  std::vector<std::size_t> unwritten_;
  /// Names the source in which the first of those should have been.
  std::string at_fault_;
};

}  // namespace

std::optional<ChunkMap> map_chunks(const Dataset& dataset, StoredAxes axes,
                                   std::span<const std::size_t> frames, Crop crop) {
  std::vector<Wanted> wanted(frames.size());
  for (std::size_t index = 0; index < frames.size(); ++index) wanted[index] = {frames[index], index};
  Mapper mapper(dataset.name(), frames, crop, dataset.sample_type().loaded());
  if (!mapper.add(dataset, axes, wanted, crop, {}, 0)) return std::nullopt;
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
