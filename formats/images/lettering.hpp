#pragma once

#include <cstddef>
#include <string>

namespace sinoflow::inline formats {

/// A line of text as pixels. Letters are capitals, and what the font lacks is a question mark.
class Lettering {
 public:
  /// That of the font itself.
  static constexpr std::size_t least_height = 7;

  Lettering(std::string text, std::size_t height) : text_(std::move(text)), height_(height) {}

  std::size_t height() const { return height_; }
  std::size_t width() const;
  /// From the top left corner.
  bool is_inked(std::size_t y, std::size_t x) const;

 private:
  std::string text_;
  std::size_t height_;
};

}  // namespace sinoflow::inline formats
