// The frames of some TIFF files: where they lie, and how they are stored.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/arrays/samples.hpp"

namespace sinoflow::inline formats::tiff {

inline constexpr std::size_t most_pages = std::size_t{1} << 20U;
inline constexpr std::size_t longest_side = std::size_t{1} << 20U;
/// A piece is a strip or a tile.
inline constexpr std::size_t most_pieces_in_page = std::size_t{1} << 20U;
inline constexpr Bytes largest_piece = 2_GiB;

enum class Codec : std::uint8_t { none, deflate, lzw, packbits, zstd };
enum class Predictor : std::uint8_t { none, horizontal, floating_point };

struct Page {
  /// Among the files of the stack, and among the pages of that file.
  std::uint32_t file = 0;
  std::uint32_t number = 0;
  /// Where its directory lies.
  Bytes directory = 0;
  /// Where its pixels start, if they are plain and in one run. Otherwise 0.
  Bytes run = 0;
  std::uint32_t piece_rows = 0;
  std::uint32_t piece_columns = 0;
  /// Of its largest piece, unless it is one run.
  std::uint32_t stored_bytes = 0;
  /// What libtiff read to know the directory.
  std::uint32_t directory_bytes = 0;
  Codec codec = Codec::none;
  Predictor predictor = Predictor::none;
  bool tiled = false;
  bool swapped = false;
  /// False where some pixels were never written, or lie past the end of the file.
  bool complete = true;
};

/// Frames of one size and type.
struct Pages {
  /// For messages.
  std::string name;
  /// Each file's path is these two joined, so that a long series holds its folder once.
  std::string folder;
  std::vector<std::string> files;
  /// At least one.
  std::vector<Page> pages;
  std::size_t rows = 0;
  std::size_t columns = 0;
  /// Never `swapped`: each page has its own byte order.
  SampleType sample;
  /// The most that any file of several frames says it has.
  std::size_t channels = 1;
  /// The first file's ImageDescription, where ImageJ would read it.
  std::string imagej_text;
  /// The guesses that reading made, a line each.
  std::vector<std::string> warnings;

  std::string path_of(const Page& page) const { return folder + files[page.file]; }
  /// "page 3 of scan.tif", counting from 0.
  std::string name_of(const Page& page) const;
  /// Refuses a page that is not complete.
  void require(const Page& page) const;
  /// What these tables hold outside any budget.
  Bytes table_bytes() const;
};

/// All pages of `files`, in order, with one file open at a time. It reads no pixels, and notes the files as
/// inputs. There is at least one file.
Pages read_pages(std::vector<std::string> files, std::string name, std::string folder = {});

}  // namespace sinoflow::inline formats::tiff
