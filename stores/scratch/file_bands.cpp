#include "stores/scratch/file_bands.hpp"

#include <algorithm>
#include <atomic>

#include "formats/storage/checksum.hpp"

namespace sinoflow::stores {

FileBands::FileBands(const BandFile& bands, BulkFile::Use use, Bytes staging, MemoryBudget& budget)
    : layout_(bands.layout),
      start_(bands.start),
      file_(bands.path, "the scratch file " + bands.path.string(), use),
      staging_(budget, owners::io_staging, staging) {
  if (use == BulkFile::Use::scratch) file_.reserve();
}

void FileBands::for_each_request(Range bands, FunctionRef<Range(std::size_t)> pieces_of,
                                 FunctionRef<void(std::size_t, Range, std::span<std::byte>)> visit) const {
  const Bytes room =
      layout_.transposes() ? std::min(layout_.request_bytes(), staging_.size()) : staging_.size();
  std::vector<std::pair<std::size_t, Range>> requests;
  for (std::size_t band = bands.begin; band < bands.end; ++band) {
    const Range pieces = pieces_of(band);
    const std::size_t most = room / layout_.file_piece_stride(band);
    for (std::size_t first = pieces.begin; first < pieces.end; first += most)
      requests.emplace_back(band, pieces.piece(first, most));
  }
  io::for_each(requests.size(), staging_.size() / room, [&](std::size_t index, std::size_t lane) {
    const auto [band, pieces] = requests[index];
    visit(band, pieces,
          staging_.bytes().subspan(lane * room, pieces.size() * layout_.file_piece_stride(band)));
  });
}

Range FileBands::slices_in_file(Range slices) const {
  return slices.overlap(
      {layout_.bands_in_memory * layout_.band_slices, layout_.volume.shape.slices(layout_.read)});
}

void FileBands::write(const ConstBlock& block, std::span<std::uint64_t> checksums) {
  const auto add_checksum = [&](std::size_t band, std::size_t index) {
    std::atomic_ref(checksums[band - layout_.bands_in_memory]) +=
        checksum(piece_of(block, index, layout_, band), layout_.file_offset(band, index));
  };
  if (!layout_.transposes()) {
    const Range slices = slices_in_file(block.slices);
    io::for_each(slices.size(), [&](std::size_t run) {
      add_checksum((slices.begin + run) / layout_.band_slices, slices.begin + run);
    });
    return file_.write_runs(slices.size(),
                            [&](std::size_t run) { return run_of(block, slices.begin + run); });
  }
  for_each_request(
      {layout_.bands_in_memory, layout_.bands()}, [&](std::size_t /*band*/) { return block.slices; },
      [&](std::size_t band, Range pieces, std::span<std::byte> staging) {
        for (std::size_t index = pieces.begin; index < pieces.end; ++index) {
          add_checksum(band, index);
          std::ranges::copy(piece_of(block, index, layout_, band),
                            &staging[(index - pieces.begin) * layout_.file_piece_stride(band)]);
        }
        file_.write_whole(offset_of(band, pieces.begin), staging);
      });
}

void FileBands::read_staged(Range bands, FunctionRef<Range(std::size_t)> pieces_of,
                            FunctionRef<void(std::size_t, std::size_t, const std::byte*)> visit) {
  for_each_request(bands, pieces_of, [&](std::size_t band, Range pieces, std::span<std::byte> staging) {
    file_.read_whole(offset_of(band, pieces.begin), staging);
    for (std::size_t index = pieces.begin; index < pieces.end; ++index)
      visit(band, index, &staging[(index - pieces.begin) * layout_.file_piece_stride(band)]);
  });
}

std::uint64_t FileBands::checksum_of(std::size_t band) {
  std::atomic<std::uint64_t> sum = 0;
  read_staged(
      {band, band + 1}, [&](std::size_t /*band*/) { return layout_.pieces_of(band); },
      [&](std::size_t /*band*/, std::size_t index, const std::byte* piece) {
        sum += checksum({piece, layout_.piece_bytes(band)}, layout_.file_offset(band, index));
      });
  return sum;
}

void FileBands::read(const Block& block) {
  if (!layout_.transposes()) {
    const Range slices = slices_in_file(block.slices);
    return file_.read_runs(slices.size(), [&](std::size_t run) { return run_of(block, slices.begin + run); });
  }
  read_staged(
      bands_under(block, layout_).overlap({layout_.bands_in_memory, layout_.bands()}),
      [&](std::size_t band) { return pieces_wanted(block, layout_, band); },
      [&](std::size_t band, std::size_t index, const std::byte* piece) {
        unpack_piece(piece, index, layout_, band, block);
      });
}

}  // namespace sinoflow::stores
