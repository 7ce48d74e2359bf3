#include "formats/tiff/page_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "formats/arrays/samples.hpp"
#include "formats/codecs/compression.hpp"
#include "formats/codecs/shuffle.hpp"
#include "formats/tiff/file.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline formats::tiff {
namespace {

void sum_differences(std::span<std::byte> line, Bytes sample_size) {
  with_sample({SampleType::Kind::unsigned_integer, sample_size}, [line]<class T>(T sum) {
    for (Bytes place = 0; place < line.size(); place += sizeof(T)) {
      T step = 0;
      std::memcpy(&step, &line[place], sizeof(T));
      sum = static_cast<T>(sum + step);
      std::memcpy(&line[place], &sum, sizeof(T));
    }
  });
}

/// The floating-point predictor stores a line as planes of bytes, the most significant first.
void join_planes(std::span<std::byte> line, SampleType sample, std::span<std::byte> spare) {
  sum_differences(line, 1);
  std::ranges::copy(line, spare.begin());
  unshuffle(spare.first(line.size()), sample.size, 0, line.size() / sample.size, line.data());
  if constexpr (std::endian::native == std::endian::little) swap_bytes(line, sample);
}

/// Nothing for the codecs that are left to libtiff.
std::optional<Filter> stream_format_of(Codec codec) {
  if (codec == Codec::deflate) return Filter::zlib;
  if (codec == Codec::zstd) return Filter::zstd;
  return std::nullopt;
}

class PieceDecoder {
 public:
  PieceDecoder(const Pages& stack, const Page& page, std::span<std::byte> scratch)
      : page_(page),
        sample_(stack.sample),
        line_bytes_(page.piece_columns * sample_.size),
        file_(stack.path_of(page), page.directory),
        pixels_(scratch.first(page.piece_rows * line_bytes_)),
        spare_(scratch.subspan(pixels_.size())) {}

  /// The first `rows` lines of a piece, which are all that it need have.
  std::span<const std::byte> decode(std::uint32_t piece, std::size_t rows) {
    const std::span<std::byte> pixels = pixels_.first(rows * line_bytes_);
    const Bytes offset = TIFFGetStrileOffset(file_.get(), piece);
    const Bytes size = TIFFGetStrileByteCount(file_.get(), piece);
    if (offset == 0 || (page_.codec != Codec::none && size > spare_.size())) {
      throw Error("the file has changed since it was opened");
    }
    if (page_.codec == Codec::none) {
      file_.input().read(offset, pixels);
      restore(pixels);
      return pixels;
    }
    const std::span<std::byte> stored = spare_.first(size);
    file_.input().read(offset, stored);
    const std::optional<Filter> format = stream_format_of(page_.codec);
    format ? expand(*format, stored, pixels) : decode_in_library(piece, stored, pixels);
    return pixels;
  }

 private:
  /// libtiff would accept a damaged stream that gives too many bytes, and so never reach its checksum.
  void expand(Filter format, std::span<const std::byte> stored, std::span<std::byte> pixels) const {
    const Bytes made = decompress_at_most(format, stored, pixels_);
    if (made < pixels.size()) throw Error(fmt::format("it gives {} bytes, not {}", made, pixels.size()));
    restore(pixels);
  }

  void decode_in_library(std::uint32_t piece, std::span<std::byte> stored, std::span<std::byte> pixels) {
    file_.take_complaint();
    const int done = TIFFReadFromUserBuffer(file_.get(), piece, stored.data(), std::ssize(stored),
                                            pixels.data(), std::ssize(pixels));
    const std::string complaint = file_.take_complaint();
    if (done != 1 || !complaint.empty()) throw Error(complaint.empty() ? "it cannot be decoded" : complaint);
  }

  /// Undoes the byte order and the predictor.
  void restore(std::span<std::byte> pixels) const {
    if (page_.swapped && page_.predictor != Predictor::floating_point) swap_bytes(pixels, sample_);
    for (Bytes start = 0; start < pixels.size(); start += line_bytes_) {
      const std::span<std::byte> line = pixels.subspan(start, line_bytes_);
      if (page_.predictor == Predictor::horizontal) sum_differences(line, sample_.size);
      if (page_.predictor == Predictor::floating_point) join_planes(line, sample_, spare_);
    }
  }

  const Page& page_;
  SampleType sample_;
  Bytes line_bytes_;
  File file_;
  std::span<std::byte> pixels_;
  std::span<std::byte> spare_;
};

class PageSource : public ChunkSource {
 public:
  explicit PageSource(std::shared_ptr<const Pages> stack)
      : stack_(std::move(stack)),
        layout_{{stack_->pages.size(), stack_->rows, stack_->columns},
                {1, stack_->rows, stack_->columns},
                stack_->sample} {
    for (const Page& page : stack_->pages) {
      stack_->require(page);
      needs_ = needs_.or_else(decoding_bytes(*stack_, page));
    }
  }

  const std::string& name() const override { return stack_->name; }
  const ArrayLayout& layout() const override { return layout_; }
  CodingBytes decoding() const override { return needs_; }

  bool read(const Extent& index, std::span<std::byte> values, std::span<std::byte> scratch) const override {
    const Page& page = stack_->pages.at(index.front());
    const std::span<std::byte> frame = values.first(layout_.chunk_bytes());
    if (page.run != 0) {
      InputFile(stack_->path_of(page)).read(page.run, frame);
      if (page.swapped) swap_bytes(frame, stack_->sample);
      return true;
    }
    decode_page(*stack_, page, {0, stack_->rows}, {0, stack_->columns}, scratch,
                [&](std::size_t row, std::size_t column, std::span<const std::byte> samples) {
                  std::ranges::copy(samples, &frame[(row * stack_->columns + column) * stack_->sample.size]);
                });
    return true;
  }

 private:
  std::shared_ptr<const Pages> stack_;
  ArrayLayout layout_;
  CodingBytes needs_;
};

}  // namespace

CodingBytes decoding_bytes(const Pages& stack, const Page& page) {
  if (page.run != 0) return {};
  constexpr Bytes handle_and_lzw_table = 192_KiB;
  const Bytes line = page.piece_columns * stack.sample.size;
  const Bytes piece = page.piece_rows * line;
  const Bytes spare = page.codec == Codec::none ? 0 : std::max<Bytes>(page.stored_bytes, line);
  const std::optional<Filter> format = stream_format_of(page.codec);
  // libtiff copies each tag and widens its numbers, and copies a line for a predictor.
  const Bytes library = handle_and_lzw_table + Bytes{6} * page.directory_bytes + line;
  return {piece + spare, library + (format ? decompressor_bytes(*format, piece) : 0)};
}

void decode_page(const Pages& stack, const Page& page, Range rows, Range columns,
                 std::span<std::byte> scratch, LineTaker take) {
  PieceDecoder decoder(stack, page, scratch);
  const std::size_t height = page.piece_rows;
  const std::size_t width = page.piece_columns;
  const Bytes sample_size = stack.sample.size;
  for (std::size_t top = round_down(rows.begin, height); top < rows.end; top += height) {
    for (std::size_t left = round_down(columns.begin, width); left < columns.end; left += width) {
      const auto piece =
          static_cast<std::uint32_t>(top / height * divide_up(stack.columns, width) + left / width);
      std::span<const std::byte> pixels;
      try {
        pixels = decoder.decode(piece, page.tiled ? height : std::min(height, stack.rows - top));
      } catch (const Error& error) {
        throw Error(fmt::format("{} {} of {} is damaged: {}", page.tiled ? "tile" : "strip", piece,
                                stack.name_of(page), error.what()));
      }
      const Range lines = rows.overlap({top, top + height});
      const Range part = columns.overlap({left, left + width});
      for (std::size_t row = lines.begin; row < lines.end; ++row) {
        take(row, part.begin,
             pixels.subspan(((row - top) * width + part.begin - left) * sample_size,
                            part.size() * sample_size));
      }
    }
  }
}

std::unique_ptr<ChunkSource> page_source(std::shared_ptr<const Pages> pages) {
  return std::make_unique<PageSource>(std::move(pages));
}

}  // namespace sinoflow::inline formats::tiff
