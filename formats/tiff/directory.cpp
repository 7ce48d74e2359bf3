#include "formats/tiff/directory.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "runtime/core/error.hpp"
#include "runtime/host/small_files.hpp"

namespace sinoflow::inline formats::tiff {
namespace {

constexpr const char* save_one_stack = "Save the frames of one scan and one channel as a stack of their own.";

/// Empty where `key` is absent.
std::string_view text_after(std::string_view text, std::string_view key) {
  const std::size_t place = text.find(key);
  return place == std::string_view::npos ? std::string_view() : text.substr(place + key.size());
}

/// The whole number that follows `key`, in quotes or not, or else 1.
std::size_t number_after(std::string_view text, std::string_view key) {
  text = text_after(text, key);
  if (text.starts_with('"') || text.starts_with('\'')) text.remove_prefix(1);
  return leading_number(text).value_or(1);
}

void require_one_axis(std::size_t channels, std::size_t slices, std::size_t frames) {
  if ((channels <= 1 || std::max(slices, frames) <= 1) && (slices <= 1 || frames <= 1)) return;
  throw Error(
      fmt::format("starts a hyperstack with channels={}, slices={} and frames={}", channels, slices, frames),
      save_one_stack);
}

Description from_imagej(std::string_view text) {
  const std::size_t channels = number_after(text, "\nchannels=");
  require_one_axis(channels, number_after(text, "\nslices="), number_after(text, "\nframes="));
  return {.frames = number_after(text, "\nimages="),
          .channels = channels,
          .imagej_text = std::string(text.substr(0, 1_KiB))};
}

Description from_ome(std::string_view text) {
  const std::size_t channels = number_after(text, "SizeC=");
  const std::size_t slices = number_after(text, "SizeZ=");
  const std::size_t frames = number_after(text, "SizeT=");
  require_one_axis(channels, slices, frames);
  if (std::max({channels, slices, frames}) > 1 && !text_after(text_after(text, "SizeC="), "SizeC=").empty())
    throw Error("starts several OME images, such as channels or positions", save_one_stack);
  return {.channels = channels};
}

Description from_tifffile(std::string_view text, std::size_t columns) {
  const std::string_view list = text_after(text, R"("shape": [)");
  std::vector<std::size_t> shape;
  for (const std::string_view length : split_at(list.substr(0, list.find(']')), ','))
    shape.push_back(leading_number(length).value_or(1));
  if (!shape.empty() && shape.back() != columns) shape.pop_back();  // The samples of a pixel.
  shape.resize(shape.size() - std::min<std::size_t>(shape.size(), 2));
  std::erase(shape, 1);
  if (shape.size() > 1) {
    throw Error(
        fmt::format("starts an array of {} frames, such as channels at each angle", fmt::join(shape, " x ")),
        save_one_stack);
  }
  const std::size_t frames = shape.empty() ? 1 : shape.front();
  return {.frames = text.find(R"("truncated": true)") != std::string_view::npos ? frames : 1,
          .channels = text.find(R"("axes": "CYX")") != std::string_view::npos ? frames : 1};
}

std::size_t short_field(const File& file, std::uint32_t tag, std::uint16_t otherwise) {
  return file.field<std::uint16_t>(tag).value_or(otherwise);
}

std::uint32_t long_field(const File& file, std::uint32_t tag, std::uint32_t otherwise) {
  return file.field<std::uint32_t>(tag).value_or(otherwise);
}

void require_one_upright_plane(const File& file) {
  if (const std::size_t samples = short_field(file, TIFFTAG_SAMPLESPERPIXEL, 1); samples != 1) {
    throw Error(fmt::format("has {} samples in each pixel, but must have one", samples),
                "Save it as grey values; with tifffile, say photometric='minisblack'.");
  }
  if (const std::size_t depth = long_field(file, TIFFTAG_IMAGEDEPTH, 1); depth != 1) {
    throw Error(fmt::format("is a volume of depth {}", depth), "Save it with a page for each frame.");
  }
  // Some programs obey this tag and others do not, so nobody can say which way up the user has seen it.
  if (const std::size_t way = short_field(file, TIFFTAG_ORIENTATION, 1); way != ORIENTATION_TOPLEFT) {
    throw Error(fmt::format("has the orientation {}: it is stored flipped or turned", way),
                "Save it with its first pixel at the top left, which is orientation 1.");
  }
  if (short_field(file, TIFFTAG_FILLORDER, 1) != FILLORDER_MSB2LSB) {
    throw Error("has the bits of each byte reversed (fill order 2)", "Rewrite it with 'tiffcp -f msb2lsb'.");
  }
}

SampleType sample_of(const File& file) {
  using Kind = SampleType::Kind;
  const std::size_t bits = short_field(file, TIFFTAG_BITSPERSAMPLE, 1);
  const std::size_t format = short_field(file, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
  const bool is_wide = bits == 32 || bits == 64;
  const bool is_whole = is_wide || bits == 8 || bits == 16;
  if (format == SAMPLEFORMAT_UINT && is_whole) return {Kind::unsigned_integer, bits / 8};
  if (format == SAMPLEFORMAT_INT && is_whole) return {Kind::signed_integer, bits / 8};
  if (format == SAMPLEFORMAT_IEEEFP && is_wide) return {Kind::real, bits / 8};
  const char* kind = format <= SAMPLEFORMAT_INT      ? "integer"
                     : format == SAMPLEFORMAT_IEEEFP ? "floating-point"
                                                     : "complex or untyped";
  throw Error(fmt::format("has {}-bit {} pixels", bits, kind),
              "Save it as integers of 8, 16 or 32 bits, float32 or float64.");
}

Codec codec_of(const File& file) {
  const std::uint16_t number = short_field(file, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  switch (number) {
    case COMPRESSION_NONE: return Codec::none;
    case COMPRESSION_ADOBE_DEFLATE:
    case COMPRESSION_DEFLATE: return Codec::deflate;
    case COMPRESSION_LZW: return Codec::lzw;
    case COMPRESSION_PACKBITS: return Codec::packbits;
    case COMPRESSION_ZSTD: return Codec::zstd;
    default: break;
  }
  const TIFFCodec* codec = TIFFFindCODEC(number);
  throw Error(fmt::format("has the compression {} ({}), which is not supported", number,
                          codec != nullptr ? codec->name : "unknown"),
              "Save it plain, or with deflate, LZW or PackBits.");
}

Predictor predictor_of(const File& file, Codec codec, SampleType sample) {
  if (codec == Codec::none) return Predictor::none;
  if (codec == Codec::zstd && TIFFIsCODECConfigured(COMPRESSION_ZSTD) != 1) {
    throw Error("is compressed with Zstandard, which this system's libtiff was built without");
  }
  if (codec == Codec::packbits) {
    // The library would drop the tag, and hand over differences as if they were pixels.
    if (TIFFFindField(file.get(), TIFFTAG_PREDICTOR, TIFF_ANY) == nullptr) return Predictor::none;
    throw Error("has a predictor with PackBits, which TIFF does not define", "Save it without a predictor.");
  }
  const std::size_t number = short_field(file, TIFFTAG_PREDICTOR, PREDICTOR_NONE);
  if (number == PREDICTOR_NONE) return Predictor::none;
  if (number == PREDICTOR_HORIZONTAL) return Predictor::horizontal;
  if (number == PREDICTOR_FLOATINGPOINT && sample.kind == SampleType::Kind::real)
    return Predictor::floating_point;
  throw Error(fmt::format("has the predictor {}, which is not supported for its pixels", number),
              "Save it without a predictor.");
}

void require_sides(const char* what, std::size_t rows, std::size_t columns) {
  if (std::min(rows, columns) > 0 && std::max(rows, columns) <= longest_side) return;
  throw Error(fmt::format("has {} of {} x {} pixels, but a side must be from 1 to {}", what, rows, columns,
                          longest_side));
}

/// Finds whether all pieces are there, and whether they make one run.
void survey_pieces(const File& file, Directory& directory) {
  Page& page = directory.page;
  const std::size_t count =
      divide_up(directory.rows, page.piece_rows) * divide_up(directory.columns, page.piece_columns);
  if (count > most_pieces_in_page) {
    throw Error(fmt::format("has {} strips or tiles, but the limit is {}", count, most_pieces_in_page));
  }
  const Bytes piece_bytes = page.piece_rows * (page.piece_columns * directory.sample.size);
  const Bytes start = TIFFGetStrileOffset(file.get(), 0);
  bool is_run = page.codec == Codec::none && !page.tiled;
  Bytes largest = 0;
  for (std::uint32_t piece = 0; piece < count; ++piece) {
    const Bytes offset = TIFFGetStrileOffset(file.get(), piece);
    Bytes stored = TIFFGetStrileByteCount(file.get(), piece);
    if (page.codec == Codec::none) {
      const Bytes needed =
          page.tiled ? piece_bytes : std::min(piece_bytes, directory.frame_bytes() - piece * piece_bytes);
      stored = stored >= needed ? needed : 0;
    }
    if (offset == 0 || stored == 0 || offset > file.size() || stored > file.size() - offset) {
      page.complete = false;
      return;
    }
    is_run = is_run && offset == start + piece * piece_bytes;
    largest = std::max(largest, stored);
  }
  if (is_run) {
    page.run = start;
  } else if (std::max(piece_bytes, largest) > largest_piece) {
    throw Error(fmt::format("has strips or tiles of {} bytes, but the limit is {}",
                            std::max(piece_bytes, largest), largest_piece));
  } else {
    page.stored_bytes = static_cast<std::uint32_t>(largest);
  }
}

}  // namespace

bool is_auxiliary(const File& file) {
  return (long_field(file, TIFFTAG_SUBFILETYPE, 0) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
}

Directory read_directory(const File& file) {
  require_one_upright_plane(file);
  const std::uint32_t rows = long_field(file, TIFFTAG_IMAGELENGTH, 0);
  const std::uint32_t columns = long_field(file, TIFFTAG_IMAGEWIDTH, 0);
  require_sides("an image", rows, columns);
  Directory directory{.rows = rows, .columns = columns, .sample = sample_of(file)};
  Page& page = directory.page;
  page.directory = TIFFCurrentDirOffset(file.get());
  page.codec = codec_of(file);
  page.predictor = predictor_of(file, page.codec, directory.sample);
  page.swapped = TIFFIsByteSwapped(file.get()) != 0 && directory.sample.size > 1;
  page.tiled = TIFFIsTiled(file.get()) != 0;
  page.piece_rows = page.tiled ? long_field(file, TIFFTAG_TILELENGTH, 0)
                               : std::min(long_field(file, TIFFTAG_ROWSPERSTRIP, rows), rows);
  page.piece_columns = page.tiled ? long_field(file, TIFFTAG_TILEWIDTH, 0) : columns;
  require_sides("strips or tiles", page.piece_rows, page.piece_columns);
  survey_pieces(file, directory);
  page.directory_bytes = static_cast<std::uint32_t>(std::min(file.directory_bytes(), largest_piece));
  return directory;
}

Description read_description(const File& file) {
  const std::string_view text = file.field<const char*>(TIFFTAG_IMAGEDESCRIPTION).value_or("");
  if (text.starts_with("ImageJ=")) return from_imagej(text);
  if (text.find("openmicroscopy.org") != std::string_view::npos) return from_ome(text);
  if (text.starts_with('{'))
    return from_tifffile(text, file.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH).value_or(0));
  constexpr std::uint32_t metamorph_planes = 33629;  // It has an entry for each.
  const TIFFField* planes = TIFFFindField(file.get(), metamorph_planes, TIFF_ANY);
  std::uint32_t count = 1;
  void* entries = nullptr;
  if (planes != nullptr && TIFFFieldSetGetCountSize(planes) == sizeof count)
    TIFFGetField(file.get(), metamorph_planes, &count, &entries);
  return {.frames = count};
}

}  // namespace sinoflow::inline formats::tiff
