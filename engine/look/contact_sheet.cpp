#include "engine/look/contact_sheet.hpp"

#include <algorithm>
#include <cmath>

#include "formats/images/lettering.hpp"
#include "formats/images/png_encoder.hpp"

namespace sinoflow::engine {
namespace {

constexpr std::size_t tiles_across = 3;
constexpr std::size_t tile_side = ContactSheet::tile_side;
constexpr std::size_t tile_gap = 6;
constexpr std::size_t label_height = 2 * Lettering::least_height;
constexpr std::size_t label_strip = label_height + 2 * tile_gap;
constexpr Image sheet_shape{.height = label_strip + tiles_across * (label_strip + tile_side + tile_gap),
                            .width = tile_gap + tiles_across * (tile_side + tile_gap)};
constexpr Bytes tile_pixels = tile_side * tile_side;
constexpr std::uint8_t background_grey = 40;
constexpr std::uint8_t text_grey = 255;

float mean_of_square(std::span<const float> slice, std::size_t side, DetectorPixel corner, std::size_t bin) {
  float sum = 0;
  for (std::size_t y = corner.row; y < corner.row + bin; ++y) {
    for (const float value : slice.subspan(y * side + corner.column, bin)) sum += value;
  }
  return sum / static_cast<float>(bin * bin);
}

/// The square of `window` pixels with the strongest edges. Bins keep noise from passing for those.
DetectorPixel sharpest_window(std::span<const float> slice, std::size_t side, std::size_t window) {
  constexpr std::size_t bin = 4;
  constexpr std::size_t places = 8;
  const double middle = static_cast<double>(side) / 2;
  const auto edges_in = [&](DetectorPixel corner) {
    double total = 0;
    for (std::size_t y = corner.row; y + 2 * bin <= corner.row + window; y += bin) {
      for (std::size_t x = corner.column; x + 2 * bin <= corner.column + window; x += bin) {
        // The rim of the view is an edge of no sample.
        if (std::hypot(static_cast<double>(y) - middle, static_cast<double>(x) - middle) > 0.9 * middle)
          continue;
        const float here = mean_of_square(slice, side, {y, x}, bin);
        const float down = mean_of_square(slice, side, {y + bin, x}, bin) - here;
        const float across = mean_of_square(slice, side, {y, x + bin}, bin) - here;
        total += down * down + across * across;
      }
    }
    return total;
  };
  DetectorPixel best{(side - window) / 2, (side - window) / 2};
  double most = edges_in(best);
  for (std::size_t place = 0; place < (places + 1) * (places + 1); ++place) {
    const DetectorPixel corner{place / (places + 1) * (side - window) / places,
                               place % (places + 1) * (side - window) / places};
    // A little more is not worth leaving the middle for.
    if (const double edges = edges_in(corner); edges > 1.05 * most) {
      most = edges;
      best = corner;
    }
  }
  return best;
}

}  // namespace

Bytes ContactSheet::leased_bytes() {
  return Buffer::cost(tile_pixels * sizeof(float)) + Buffer::cost(tile_pixels) +
         Buffer::cost(most_contrast_samples * sizeof(float)) + Buffer::cost(sheet_shape.bytes()) +
         png_cost(sheet_shape).memory;
}

ContactSheet::ContactSheet(std::span<const float> model, std::size_t side, Showing showing,
                           MemoryBudget& budget)
    : side_(side),
      cut_(budget, "contact sheet", tile_pixels * sizeof(float)),
      grey_(budget, "contact sheet", tile_pixels),
      sheet_(budget, "contact sheet", sheet_shape.bytes()),
      encoder_(budget.lease("contact sheet", png_cost(sheet_shape).memory)) {
  if (showing == Showing::whole) {
    bin_ = divide_up(side, tile_side);
    zoom_ = std::max<std::size_t>(tile_side / side, 1);
  } else {
    zoom_ = divide_up(tile_side, side);
  }
  values_ = std::min(side / bin_, tile_side / zoom_);
  if (showing == Showing::detail) corner_ = sharpest_window(model, side, values_);
  const Buffer samples(budget, "contact sheet", most_contrast_samples * sizeof(float));
  contrast_ = percentile_contrast(cut_out(model), samples.as<float>());
  // The arcs of a wrong centre overshoot the values of the right one.
  const double headroom = (contrast_.white - contrast_.black) / 8;
  contrast_ = {contrast_.black - headroom, contrast_.white + headroom};
  fill(0, 0, sheet_shape.height, sheet_shape.width, background_grey);
}

Image ContactSheet::cut_out(std::span<const float> slice) const {
  const std::span<float> cut = cut_.as<float>();
  for (std::size_t y = 0; y < values_; ++y) {
    for (std::size_t x = 0; x < values_; ++x)
      cut[y * values_ + x] =
          mean_of_square(slice, side_, {corner_.row + y * bin_, corner_.column + x * bin_}, bin_);
  }
  return {cut_.data(), DType::f32, values_, values_};
}

void ContactSheet::draw(std::size_t tile, std::span<const float> slice, const std::string& label,
                        bool is_marked) {
  const std::size_t top = label_strip + tile / tiles_across * (label_strip + tile_side + tile_gap);
  const std::size_t left = tile_gap + tile % tiles_across * (tile_side + tile_gap);
  if (is_marked) fill(top, left, label_strip, values_ * zoom_, text_grey);
  write(label, top + tile_gap, left + tile_gap, is_marked ? 0 : text_grey);
  const std::span<std::uint8_t> grey = grey_.as<std::uint8_t>();
  stretch_to_grey(cut_out(slice), contrast_, grey);
  for (std::size_t y = 0; y < values_; ++y) {
    for (std::size_t x = 0; x < values_; ++x)
      fill(top + label_strip + y * zoom_, left + x * zoom_, zoom_, zoom_, grey[y * values_ + x]);
  }
}

void ContactSheet::set_title(const std::string& title) { write(title, tile_gap, 2 * tile_gap, text_grey); }

Image ContactSheet::image() const {
  return {sheet_.data(), DType::u8, sheet_shape.height, sheet_shape.width};
}

void ContactSheet::fill(std::size_t top, std::size_t left, std::size_t height, std::size_t width,
                        std::uint8_t grey) {
  for (std::size_t y = top; y < top + height; ++y)
    std::ranges::fill(sheet_.as<std::uint8_t>().subspan(y * sheet_shape.width + left, width), grey);
}

void ContactSheet::write(const std::string& text, std::size_t top, std::size_t left, std::uint8_t grey) {
  const Lettering letters(text, label_height);
  for (std::size_t y = 0; y < letters.height(); ++y) {
    for (std::size_t x = 0; x < std::min(letters.width(), sheet_shape.width - left); ++x) {
      if (letters.is_inked(y, x)) fill(top + y, left + x, 1, 1, grey);
    }
  }
}

}  // namespace sinoflow::engine
