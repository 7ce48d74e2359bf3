#include "loaders/hdf5/map_chunks.hpp"

#include <algorithm>

#include "loaders/frames/stored_axes.hpp"

namespace sinoflow::loaders {
namespace {

using hdf5::Selection;

bool is_one_run(const Selection::Axis& axis, std::size_t target_axis) {
  return axis.target_axis == target_axis && axis.runs.size() == 1;
}

Crop place_of(const ChunkedArray& array) {
  return {array.loaded_rows(), {array.corner.column, array.corner.column + array.crop.columns.size()}};
}

/// The pixels that the pieces of one frame fill. Nothing where they overlap, or are too many to tell.
std::optional<std::size_t> pixels_filled(const ChunkMap& map, std::span<const ChunkMap::Piece> pieces) {
  constexpr std::size_t most_modules = 256;
  if (pieces.size() > most_modules) return std::nullopt;
  std::size_t pixels = 0;
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    const Crop one = place_of(map.array_of(pieces[index]));
    for (const ChunkMap::Piece& earlier : pieces.first(index)) {
      const Crop other = place_of(map.array_of(earlier));
      if (!one.rows.overlap(other.rows).empty() && !one.columns.overlap(other.columns).empty())
        return std::nullopt;
    }
    pixels += one.rows.size() * one.columns.size();
  }
  return pixels;
}

}  // namespace

void ChunkMapper::add(const hdf5::StoredChunks& source, const Selection& part,
                      std::span<const ChunkPlace> places) {
  const hdf5::Dataset& dataset = source.dataset();
  const hdf5::Storage& storage = source.storage();
  const std::size_t rank = part.axes.size();
  is_plain_ = is_plain_ && (rank == 2 || rank == 3) && !storage.needs_library &&
              storage.segments.size() <= 1 && dataset.stored_type() &&
              dataset.sample_type().loaded() == sample_.loaded() &&
              dataset.sample_type().kind == sample_.kind && dataset.sample_type().size <= sample_.size;
  if (!is_plain_) return;
  const StoredAxes axes{rank, part.axes[0].target_axis == 1 ? Pattern::sinogram : Pattern::projection};
  const auto [frames, rows, columns] = axes.from_stored(part.axes, Selection::Axis{{{0, 1, 0}}});
  is_plain_ = is_one_run(rows, 1) && is_one_run(columns, 2);
  if (!is_plain_) return;

  const hdf5::Run down = rows.runs.front();
  const hdf5::Run across = columns.runs.front();
  const std::size_t index =
      array_for(source, axes.order, {{down.start, down.end()}, {across.start, across.end()}},
                {part.corner[1] + down.target, part.corner[2] + across.target});
  const ChunkedArray& array = map_.arrays[index];
  const std::size_t chunk_rows = array.chunk_rows().size();
  const std::size_t chunk_columns = array.chunk_columns().size();
  const std::size_t layers = places.size() / chunk_rows / chunk_columns;
  std::size_t layers_met = 0;
  std::size_t layer = 0;
  for (const hdf5::Run& run : frames.runs) {
    for (std::size_t frame = run.start; frame < run.end(); ++frame) {
      const std::size_t first_frame = round_down(frame, array.chunk.angles);
      if (layers_met == 0 || first_frame != map_.layers[layer].first_frame) {
        const auto [known, is_new] = layers_.try_emplace({index, first_frame}, map_.layers.size());
        layer = known->second;
        if (is_new) map_.layers.push_back({index, map_.chunks.size(), first_frame});
        for (std::size_t row = 0; is_new && row < chunk_rows; ++row) {
          const std::size_t line =
              axes.order == Pattern::projection ? layers_met * chunk_rows + row : row * layers + layers_met;
          std::ranges::copy(places.subspan(line * chunk_columns, chunk_columns),
                            std::back_inserter(map_.chunks));
        }
        ++layers_met;
      }
      map_.pieces.push_back({part.corner[0] + run.target + frame - run.start, layer, frame - first_frame});
    }
  }
}

std::size_t ChunkMapper::array_for(const hdf5::StoredChunks& source, Pattern order, Crop crop,
                                   Corner corner) {
  const hdf5::Dataset& dataset = source.dataset();
  const hdf5::Storage& storage = source.storage();
  const std::size_t identity = identities_.try_emplace(dataset.identity(), identities_.size()).first->second;
  const auto [known, is_new] =
      arrays_.try_emplace({identity, crop.rows.begin, crop.rows.end, crop.columns.begin, crop.columns.end,
                           corner.row, corner.column},
                          map_.arrays.size());
  if (!is_new) return known->second;
  const SampleType sample = dataset.sample_type();
  const Shape chunk = StoredAxes{storage.chunk.size(), order}.shape_of(storage.chunk);
  map_.arrays.push_back({storage.segments.empty() ? dataset.file().native() : storage.segments.front().file,
                         dataset.name(),
                         sample,
                         chunk,
                         order,
                         {storage.filters, sample.size, chunk.voxels() * sample.size},
                         crop,
                         corner,
                         identity});
  return known->second;
}

std::optional<ChunkMap> ChunkMapper::finish(const hdf5::Reader::Survey& survey, SampleType sample) && {
  if (!is_plain_) return std::nullopt;
  std::ranges::sort(map_.pieces, {},
                    [](const ChunkMap::Piece& piece) { return std::pair(piece.frame, piece.layer); });
  for (auto first = map_.pieces.begin(); first != map_.pieces.end();) {
    const auto last = std::find_if(first, map_.pieces.end(),
                                   [&](const auto& piece) { return piece.frame != first->frame; });
    const std::optional<std::size_t> pixels = pixels_filled(map_, {first, last});
    if (!pixels) return std::nullopt;
    if (*pixels < map_.shape.rows * map_.shape.columns) {
      if (survey.gap_values.size() != 1) return std::nullopt;
      map_.gap_value = static_cast<float>(number_at(survey.gap_values.front().data(), sample));
    }
    first = last;
  }
  return std::move(map_);
}

}  // namespace sinoflow::loaders
