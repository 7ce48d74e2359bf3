#include <fmt/format.h>
#include <tiffio.h>

#include <cstring>
#include <random>

#include "formats/tiff/page_source.hpp"
#include "loaders/images/image_scan.hpp"
#include "tests/loaders/loading.hpp"

namespace sinoflow::testing {
namespace {

using namespace loaders;

struct Storage {
  const char* mode = "w";
  int compression = COMPRESSION_NONE;
  int predictor = PREDICTOR_NONE;
  /// Or 0, for tiles.
  std::uint32_t strip_rows = 0;
};

/// Strips go last to first, so that plain ones are not one run.
void write_with_libtiff(const std::filesystem::path& path, const Array& frames, const Storage& storage) {
  constexpr std::uint32_t tile = 16;
  const std::unique_ptr<TIFF, void (*)(TIFF*)> file(TIFFOpen(path.c_str(), storage.mode), TIFFClose);
  const auto rows = static_cast<std::uint32_t>(frames.shape().rows);
  const auto columns = static_cast<std::uint32_t>(frames.shape().columns);
  const Bytes size = size_of(frames.volume.dtype);
  const bool tiled = storage.strip_rows == 0;
  const std::uint32_t height = tiled ? tile : storage.strip_rows;
  const std::uint32_t width = tiled ? tile : columns;
  const auto set = [&](std::uint32_t tag, std::uint32_t value) { TIFFSetField(file.get(), tag, value); };
  for (std::size_t frame = 0; frame < frames.shape().angles; ++frame) {
    set(TIFFTAG_IMAGELENGTH, rows);
    set(TIFFTAG_IMAGEWIDTH, columns);
    set(TIFFTAG_BITSPERSAMPLE, 8 * size);
    set(TIFFTAG_SAMPLEFORMAT, size == 4 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT);
    set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    set(TIFFTAG_COMPRESSION, storage.compression);
    if (storage.predictor != PREDICTOR_NONE) set(TIFFTAG_PREDICTOR, storage.predictor);
    set(tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, height);
    if (tiled) set(TIFFTAG_TILEWIDTH, width);
    const std::size_t across = divide_up(columns, width);
    for (std::size_t piece = divide_up(rows, height) * across; piece-- > 0;) {
      const Range lines = Range{0, rows}.piece(piece / across * height, height);
      const Range part = Range{0, columns}.piece(piece % across * width, width);
      std::vector<std::byte> pixels((tiled ? height : lines.size()) * width * size);
      for (std::size_t row = lines.begin; row < lines.end; ++row) {
        std::memcpy(&pixels[(row - lines.begin) * width * size], frames.line(frame, row) + part.begin * size,
                    part.size() * size);
      }
      (tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(file.get(), piece, pixels.data(),
                                                             std::ssize(pixels));
    }
    ASSERT_EQ(TIFFWriteDirectory(file.get()), 1);
  }
}

std::vector<std::byte> read_as_chunks(const std::filesystem::path& path) {
  const std::unique_ptr<ChunkSource> source =
      tiff::page_source(std::make_shared<tiff::Pages>(tiff::read_pages({path.string()}, "scan")));
  const Bytes frame_bytes = source->layout().chunk_bytes();
  std::vector<std::byte> values(source->layout().extent[0] * frame_bytes);
  std::vector<std::byte> scratch(source->decoding().scratch);
  for (std::size_t frame = 0; frame < source->layout().extent[0]; ++frame) {
    source->read({frame, 0, 0}, std::span(values).subspan(frame * frame_bytes, frame_bytes), scratch);
  }
  return values;
}

TEST(Tiff, AnyStorageCropAndBlockGivesTheStoredValuesInTheDeclaredMemory) {
  const TemporaryFolder folder;
  const std::array modes{"wl", "wb", "wl8", "wb8"};
  const std::array codecs{COMPRESSION_NONE, COMPRESSION_PACKBITS, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE,
                          COMPRESSION_ZSTD};
  std::minstd_rand random(3);
  const auto below = [&](std::size_t limit) { return random() % limit; };
  for (unsigned trial = 0; trial < 80; ++trial) {
    SCOPED_TRACE(trial);
    const DType dtype = below(2) == 0 ? DType::u16 : DType::f32;
    const Array all = Array::random({3, 1 + below(40), 1 + below(40)}, dtype, 0, 60000, trial);
    const std::size_t mode = below(modes.size());
    Storage storage{modes.at(mode), codecs.at(trial % codecs.size())};
    storage.strip_rows = below(3) * (1 + below(20));
    // libtiff writes the floating-point predictor wrongly in the other byte order.
    if (trial % codecs.size() >= 2) storage.predictor += below(dtype == DType::f32 && mode % 2 == 0 ? 3 : 2);
    write_with_libtiff(folder / "scan.tif", all, storage);
    const Range rows{below(all.shape().rows), all.shape().rows};
    const Range columns{below(all.shape().columns), all.shape().columns};
    const LoaderOptions options = parse_loader_options(parameters(
        fmt::format("rotation_angles: {{user_defined: {{start_angle: 0, stop_angle: 90, angles_total: 3}}}}\n"
                    "flats: {{file: {}}}\npreview: {{detector_y: {{start: {}}}, detector_x: {{start: {}}}}}",
                    (folder / "flat.tif").string(), rows.begin, columns.begin)));
    const Array flats = counts({2, all.shape().rows, all.shape().columns});
    write_with_libtiff(folder / "flat.tif", flats, {"w", COMPRESSION_LZW, PREDICTOR_NONE, 7});

    const Loaded loaded =
        load(*scan_from(open_image_scan(folder / "scan.tif", options)),
             {below(2) == 0 ? Pattern::projection : Pattern::sinogram, 1 + below(9), 1 + below(4)});

    EXPECT_EQ(loaded.projections.volume.origin, (DetectorPixel{rows.begin, columns.begin}));
    ASSERT_TRUE(same_bits(loaded.projections, picked(all, {0, 1, 2}, rows, columns)));
    ASSERT_EQ(loaded.flat, mean_of(picked(flats, {0, 1}, rows, columns)));
    ASSERT_EQ(read_as_chunks(folder / "scan.tif"), all.bytes);
  }
}

}  // namespace
}  // namespace sinoflow::testing
