#pragma once

#include <span>
#include <string>

#include "formats/images/contrast.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/core/volume.hpp"

namespace sinoflow::engine {

/// Three rows of three labelled slices, under a title.
class ContactSheet {
 public:
  static constexpr std::size_t tiles = 9;
  static constexpr std::size_t tile_side = 400;
  /// A wrong centre shows in single pixels, which binning would hide; but only near the right one.
  enum class Showing : std::uint8_t { detail, whole };

  /// With what writing its image takes.
  static Bytes leased_bytes();

  /// All tiles show the same part of their slices, on the same grey scale. `model`, a slice of `side` x
  /// `side`, chooses both.
  ContactSheet(std::span<const float> model, std::size_t side, Showing showing, MemoryBudget& budget);

  void draw(std::size_t tile, std::span<const float> slice, const std::string& label, bool is_marked);
  void set_title(const std::string& title);
  Image image() const;

 private:
  Image cut_out(std::span<const float> slice) const;
  void fill(std::size_t top, std::size_t left, std::size_t height, std::size_t width, std::uint8_t grey);
  void write(const std::string& text, std::size_t top, std::size_t left, std::uint8_t grey);

  std::size_t side_;
  /// Pixels of a slice for one value, and pixels of the sheet for one. At most one of them is above 1.
  std::size_t bin_ = 1;
  std::size_t zoom_ = 1;
  /// Along the side of a tile.
  std::size_t values_ = 0;
  DetectorPixel corner_;
  Contrast contrast_;
  Buffer cut_;
  Buffer grey_;
  Buffer sheet_;
  Lease encoder_;
};

}  // namespace sinoflow::engine
