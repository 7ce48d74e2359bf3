#include "formats/images/lettering.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>

namespace sinoflow::inline formats {
namespace {

/// A glyph and the gap after it.
constexpr std::size_t glyph_pitch = 6;
constexpr std::size_t glyphs_across = 15;
constexpr std::string_view glyph_order = "0123456789.,-+_[] ABCDEFGHIJKLMNOPQRSTUVWXYZ?";
constexpr auto glyph_sheet = std::to_array<std::string_view>({
    ".###. ..#.. .###. ####. #..#. ##### .###. ##### .###. .###. ..... ..... ..... ..... .....",
    "#...# .##.. #...# ....# #..#. #.... #.... ....# #...# #...# ..... ..... ..... ..#.. .....",
    "#...# #.#.. ....# ....# #..#. #.... #.... ...#. #...# #...# ..... ..... ..... ..#.. .....",
    "#...# ..#.. ..##. .###. ##### ####. ####. ...#. .###. .#### ..... ..... .###. ##### .....",
    "#...# ..#.. .#... ....# ...#. ....# #...# ..#.. #...# ....# ..... .##.. ..... ..#.. .....",
    "#...# ..#.. #.... ....# ...#. ....# #...# ..#.. #...# ....# .##.. ..#.. ..... ..#.. .....",
    ".###. ##### ##### ####. ...#. ####. .###. ..#.. .###. .###. .##.. .#... ..... ..... #####",
    "..##. .##.. ..... ..#.. ####. .#### ###.. ##### ##### .#### #...# .###. ....# #...# #....",
    "..#.. ..#.. ..... .#.#. #...# #.... #..#. #.... #.... #.... #...# ..#.. ....# #..#. #....",
    "..#.. ..#.. ..... #...# #...# #.... #...# #.... #.... #.... #...# ..#.. ....# #.#.. #....",
    "..#.. ..#.. ..... #...# ####. #.... #...# ###.. ###.. #..## ##### ..#.. ....# ##... #....",
    "..#.. ..#.. ..... ##### #...# #.... #...# #.... #.... #...# #...# ..#.. ....# #.#.. #....",
    "..#.. ..#.. ..... #...# #...# #.... #..#. #.... #.... #...# #...# ..#.. #...# #..#. #....",
    "..##. .##.. ..... #...# ####. .#### ###.. ##### #.... .#### #...# .###. .###. #...# #####",
    "#...# #...# .###. ####. .###. ####. .#### ##### #...# #...# #...# #...# #...# ##### .###.",
    "##.## ##..# #...# #...# #...# #...# #.... ..#.. #...# #...# #...# #...# #...# ....# #...#",
    "#.#.# ##..# #...# #...# #...# #...# #.... ..#.. #...# #...# #...# .#.#. .#.#. ...#. ....#",
    "#...# #.#.# #...# ####. #...# ####. .###. ..#.. #...# .#.#. #...# ..#.. ..#.. ..#.. ..##.",
    "#...# #..## #...# #.... #...# #..#. ....# ..#.. #...# .#.#. #.#.# .#.#. ..#.. .#... ..#..",
    "#...# #..## #...# #.... #..#. #...# ....# ..#.. #...# ..#.. ##.## #...# ..#.. #.... .....",
    "#...# #...# .###. #.... .##.# #...# ####. ..#.. .###. ..#.. #...# #...# ..#.. ##### ..#..",
});

}  // namespace

std::size_t Lettering::width() const {
  return text_.empty() ? 0 : (text_.size() * glyph_pitch - 1) * height_ / least_height;
}

bool Lettering::is_inked(std::size_t y, std::size_t x) const {
  const std::size_t column = x * least_height / height_;
  if (column % glyph_pitch == glyph_pitch - 1) return false;
  const auto letter =
      static_cast<char>(std::toupper(static_cast<unsigned char>(text_[column / glyph_pitch])));
  const std::size_t glyph = std::min(glyph_order.find(letter), glyph_order.size() - 1);
  const std::string_view row = glyph_sheet[glyph / glyphs_across * least_height + y * least_height / height_];
  return row[glyph % glyphs_across * glyph_pitch + column % glyph_pitch] == '#';
}

}  // namespace sinoflow::inline formats
