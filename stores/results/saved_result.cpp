#include "stores/results/saved_result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "formats/arrays/volume_marks.hpp"
#include "formats/hdf5/file.hpp"
#include "formats/storage/bulk_file.hpp"
#include "formats/storage/checksum.hpp"
#include "runtime/core/error.hpp"
#include "runtime/host/sizes.hpp"
#include "stores/results/saved_voxels.hpp"

namespace sinoflow::stores {
namespace {

// The limits of HDF5 and of Blosc.
constexpr Bytes largest_plain_chunk = 4_GiB - 1;
constexpr Bytes largest_compressed_chunk = 2_GiB - 1_KiB;

SliceChunks chunks_of(const Volume& volume, Pattern pattern, const SavedFormat& format) {
  std::size_t slices = format.slices_per_chunk.value_or(1);
  if (format.compressed && slices == 0) slices = 1;
  return {volume.shape, volume.dtype, pattern, std::min(slices, volume.shape.slices(pattern))};
}

SliceChunks chunks_of(const SavedResult& result) {
  return chunks_of(result.volume, result.pattern, result.format);
}

std::unique_ptr<hdf5::Writer> write_all_but_voxels(const SavedResult& result) {
  auto writer = std::make_unique<hdf5::Writer>(result.place.path, hdf5::Writer::Aligned::all);
  writer->annotate("/", "sinoflow_format_version", std::to_string(saved_result_version));
  writer->write("/angles", result.volume.angles);
  writer->write("/data_dims/detector_x_y", std::array{static_cast<std::int64_t>(result.loaded.columns),
                                                      static_cast<std::int64_t>(result.loaded.rows)});
  // It means nothing, but HTTomo's files have it.
  writer->write("/" + result.place.final_path.filename().string(), std::array<std::int64_t, 2>{});
  return writer;
}

void annotate_voxels(hdf5::Writer& writer, const Volume& volume) {
  for (const auto& [key, value, where] : marks_of(volume, false)) {
    if (value.kind() == Value::Kind::text) {
      writer.annotate_texts("/data", key, {}, std::array{value.text()});
    } else if (value.kind() == Value::Kind::integer) {
      const std::array number{value.integer()};
      writer.annotate_array("/data", key, {}, {SampleType::Kind::signed_integer, 8},
                            std::as_bytes(std::span(number)));
    } else {
      std::vector<double> numbers;
      for (const Value& item : value.is_number() ? Value::List(1, value) : value.list())
        numbers.push_back(item.real());
      writer.annotate_array("/data", key, value.is_number() ? Extent{} : Extent{numbers.size()},
                            {SampleType::Kind::real, sizeof(double)}, std::as_bytes(std::span(numbers)));
    }
  }
  if (volume.is_reconstructed)
    writer.annotate_texts("/data", "DIMENSION_LABELS", {3}, std::array<std::string, 3>{"y", "z", "x"});
}

std::vector<ChunkPlace> locate_chunks(const SavedResult& result) {
  const SliceChunks chunks = chunks_of(result);
  const auto changed = [&] {
    return Error(result.place.final_path.string() + " has been changed by another program", "Run again.");
  };
  const hdf5::Dataset data = hdf5::File(result.place.path).open("/data");
  const hdf5::Storage storage = data.storage();
  Extent chunk = chunks.extent();
  chunk[chunks.axis()] = chunks.thickness();
  if (data.extent() != chunks.extent() || storage.chunk != chunk) throw changed();

  std::vector<ChunkPlace> places(divide_up(chunks.shape.slices(chunks.pattern), chunks.thickness()));
  Extent corner(3);
  for (ChunkPlace& place : places) {
    const std::optional<ChunkPlace> found = data.locate(storage, corner);
    if (!found) throw changed();
    place = *found;
    corner[chunks.axis()] += chunks.thickness();
  }
  return places;
}

}  // namespace

Bytes SavedFormat::staging_bytes(const Volume& volume, Pattern pattern, const IoLimits& limits) const {
  const SliceChunks chunks = chunks_of(volume, pattern, *this);
  const Bytes largest = compressed ? largest_compressed_chunk : largest_plain_chunk;
  if (chunks.slices > 1 && chunks.chunk_bytes() > largest) {
    throw Error(fmt::format("a saved result would have chunks of {}, but they must be below {}",
                            format_size(chunks.chunk_bytes()), format_size(round_up(largest, 1_GiB))),
                fmt::format("Give --frames-per-chunk {} or less.",
                            std::max<std::size_t>(largest / volume.slice_bytes(pattern), 1)));
  }
  return compressed ? compressed_voxels_bytes(chunks, limits) : plain_voxels_bytes(chunks, limits);
}

void SavedResult::lay_out() const {
  if (format.compressed) return;
  const std::unique_ptr<hdf5::Writer> writer = write_all_but_voxels(*this);
  writer->reserve_chunks("/data", volume.shape, volume.dtype, pattern, chunks_of(*this).slices);
  annotate_voxels(*writer, volume);
  writer->close();
}

std::unique_ptr<Sink> SavedResult::open(MemoryBudget& budget) const {
  if (!format.compressed) return plain_sink(place, chunks_of(*this), locate_chunks(*this), budget);
  return compressed_sink(
      place, chunks_of(*this), write_all_but_voxels(*this),
      [this](hdf5::Writer& writer) { annotate_voxels(writer, volume); }, budget);
}

std::unique_ptr<Source> SavedResult::read(MemoryBudget& budget) const {
  return (format.compressed ? compressed_source : plain_source)(place, chunks_of(*this), locate_chunks(*this),
                                                                budget);
}

SavedHeader SavedResult::header() const {
  std::vector<ChunkPlace> places = locate_chunks(*this);
  std::ranges::sort(places, {}, &ChunkPlace::offset);
  places.push_back({std::filesystem::file_size(place.path)});
  SavedHeader header;
  Bytes end = 0;
  for (const ChunkPlace& chunk : places) {
    if (chunk.offset > end) header.parts.push_back({end, chunk.offset});
    // All in the file is aligned, so nothing lies in the rest of a chunk's last page.
    end = round_up(chunk.offset + (format.compressed ? chunk.size : chunks_of(*this).chunk_bytes()),
                   io_alignment);
  }
  header.checksum = checksum_of(header.parts);
  return header;
}

std::uint64_t SavedResult::checksum_of(const std::vector<Range>& parts) const {
  BulkFile file(place.path, place.final_path, BulkFile::Use::reading);
  std::atomic<std::uint64_t> sum = 0;
  io::for_each(parts.size(), [&](std::size_t index) {
    std::array<std::byte, 8 * io_alignment> pages;
    for (Bytes offset = parts[index].begin; offset < parts[index].end; offset += pages.size()) {
      const Range read{0, parts[index].piece(offset, pages.size()).size()};
      file.read_whole(offset, std::span(pages).first(read.size()));
      for (Bytes page = 0; page < read.end; page += io_alignment)
        sum += checksum(std::span(pages).subspan(page, read.piece(page, io_alignment).size()), offset + page);
    }
  });
  return sum;
}

}  // namespace sinoflow::stores
