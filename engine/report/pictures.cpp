#include "engine/report/pictures.hpp"

#include <yaml-cpp/binary.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

#include "engine/report/chart.hpp"
#include "engine/sweep/sweep_trace.hpp"
#include "formats/images/contrast.hpp"
#include "formats/images/png_encoder.hpp"

namespace sinoflow::engine {
namespace {

constexpr std::size_t histogram_bins = 128;
/// Of width to height. A plane beyond these is stretched, or it would be a mere line or fill the screen.
constexpr double widest_picture = 4;
constexpr double tallest_picture = 0.75;
/// A smaller crop is enlarged towards this, by a whole factor.
constexpr std::size_t shown_crop_side = 384;

/// The size of a plane as it is shown. The axis of rotation is upright wherever it lies in the plane.
Image upright(ThumbnailKind kind, const Shape& shape) {
  return {.height = kind == ThumbnailKind::middle_row ? shape.angles : shape.rows,
          .width = kind == ThumbnailKind::middle_column ? shape.angles : shape.columns};
}

Image as_one_line(std::span<const float> values) {
  return {std::as_bytes(values).data(), DType::f32, 1, values.size()};
}

std::vector<float> seen_points(const Thumbnail& thumbnail) {
  std::vector<float> seen;
  seen.reserve(thumbnail.points().size());
  std::ranges::copy_if(thumbnail.points(), std::back_inserter(seen), Thumbnail::was_seen);
  return seen;
}

/// One grey scale that suits them all.
Contrast common_contrast(std::span<const Thumbnail> planes) {
  std::optional<Contrast> all;
  std::vector<float> samples(most_contrast_samples / 8);
  for (const Thumbnail& plane : planes) {
    const std::vector<float> seen = seen_points(plane);
    if (seen.empty()) continue;
    const Contrast own = percentile_contrast(as_one_line(seen), samples);
    all = all ? Contrast{std::min(all->black, own.black), std::max(all->white, own.white)} : own;
  }
  // Adding 0 turns -0 into 0.
  return all ? Contrast{all->black + 0.0, all->white + 0.0} : Contrast{};
}

/// In base 64. `image` gives the size as it is shown.
std::string as_png(std::span<const float> points, Image image, bool is_transposed, const Contrast& contrast) {
  std::vector<std::uint8_t> grey(points.size());
  stretch_to_grey(as_one_line(points), contrast, grey);
  std::vector<std::uint8_t> shown(points.size());
  for (std::size_t y = 0; y < image.height; ++y) {
    for (std::size_t x = 0; x < image.width; ++x) {
      const std::size_t point = is_transposed ? x * image.height + y : y * image.width + x;
      const std::uint8_t hatching = (x + y) % 8 < 2 ? 150 : 110;
      shown[y * image.width + x] = Thumbnail::was_seen(points[point]) ? grey[point] : hatching;
    }
  }
  image.pixels = std::as_bytes(std::span(shown)).data();
  std::vector<std::byte> file;
  encode_png(image,
             [&](std::span<const std::byte> bytes) { file.insert(file.end(), bytes.begin(), bytes.end()); });
  return YAML::EncodeBase64(reinterpret_cast<const unsigned char*>(file.data()), file.size());
}

void put_plane(Markup& page, const Thumbnail& plane, const Contrast& contrast, const std::string& title,
               std::string_view gap) {
  const auto seen = std::ranges::count_if(plane.points(), Thumbnail::was_seen);
  // A few lines among the hatching would show nothing.
  if (seen <= std::ssize(plane.points()) / 16)
    return page.put(R"(<figure><p class="unseen">{}</p><figcaption><b>{}</b></figcaption></figure>)", gap,
                    title);
  const Image whole = upright(plane.kind(), plane.volume());
  const double aspect = static_cast<double>(whole.width) / static_cast<double>(whole.height);
  const double shown = std::clamp(aspect, tallest_picture, widest_picture);
  page.put(R"(<figure><img alt="{}" style="aspect-ratio:{:.4f}" src="data:image/png;base64,{}">)", title,
           shown,
           as_png(plane.points(), upright(plane.kind(), plane.shape()),
                  plane.kind() == ThumbnailKind::middle_column, contrast));
  page.put("<figcaption><b>{}</b> {} × {}{}, from {:.5g} to {:.5g}.", title, whole.width, whole.height,
           shown == aspect ? "" : ", stretched", contrast.black, contrast.white);
  if (seen < std::ssize(plane.points())) page.put(" Hatched: {}", gap);
  page.put("</figcaption></figure>\n");
}

void put_crop(Markup& page, const SliceCrops::Crop& crop, const Contrast& contrast,
              const std::string& title) {
  // The plane that it is cut from says why something is missing.
  if (!std::ranges::all_of(crop.points, Thumbnail::was_seen)) return;
  const Image image{.height = crop.y.size(), .width = crop.x.size()};
  const std::size_t zoom = std::max<std::size_t>(shown_crop_side / std::max(image.width, image.height), 1);
  page.put(R"(<figure><img alt="{}" style="width:{}px" src="data:image/png;base64,{}">)", title,
           zoom * image.width, as_png(crop.points, image, false, contrast));
  page.put("<figcaption><b>{}</b> Full resolution; x {} to {}, y {} to {}.</figcaption></figure>\n", title,
           crop.x.begin, crop.x.end - 1, crop.y.begin, crop.y.end - 1);
}

void put_crops(Markup& page, const SliceCrops& crops, const Contrast& contrast) {
  page.put(R"(<div id="crops">)");
  put_crop(page, crops.at_axis(), contrast, "Around the axis");
  if (const std::optional<SliceCrops::Crop> edge = crops.at_edge())
    put_crop(page, *edge, contrast, "The strongest edge further out");
  page.put("</div>");
}

std::string title_of_plane(const Thumbnail& plane, bool is_reconstructed) {
  const Crossing& crossing = plane.crossing();
  switch (plane.kind()) {
    case ThumbnailKind::middle_angle:
      return fmt::format("{} {}", is_reconstructed ? "Upright cut at y =" : "Projection", crossing.angle);
    case ThumbnailKind::middle_row:
      return fmt::format("{} {}", is_reconstructed ? "Slice" : "Sinogram", crossing.row);
    default: return fmt::format("{} {}", is_reconstructed ? "Upright cut at x =" : "Column", crossing.column);
  }
}

void put_histogram(Markup& page, const Thumbnail& scatter, const Contrast& contrast,
                   const Quantity& quantity) {
  std::vector<float> values = seen_points(scatter);
  if (values.empty()) return;
  // A few wild voxels would squeeze all the others into one bin.
  const auto ranked = [&](std::size_t rank) -> double {
    const auto place = values.begin() + static_cast<std::ptrdiff_t>(rank);
    std::ranges::nth_element(values, place);
    return *place;
  };
  const double low = ranked(values.size() / 2000);
  const double high = ranked(values.size() - 1 - values.size() / 2000);
  const double width = (high > low ? high - low : std::max(std::abs(low), 1.0)) / histogram_bins;
  std::array<double, histogram_bins> counts{};
  for (const double value : values) {
    if (low <= value && value <= high)
      ++counts[std::min(static_cast<std::size_t>((value - low) / width), histogram_bins - 1)];
  }
  const bool has_unit = !quantity.unit.empty() && !quantity.packing;
  Chart chart{.description = fmt::format("A histogram of values from {:.4g} to {:.4g}", low, high),
              .x_label = has_unit ? "Value (" + quantity.unit + ")" : "Value",
              .y_label = "log₁₀ (1 + voxels)",
              .is_filled = true,
              .marks = {{contrast.black, "black"}, {contrast.white, "white"}}};
  for (std::size_t bin = 0; bin < histogram_bins; ++bin) {
    for (const std::size_t edge : {bin, bin + 1})
      chart.points.push_back({low + static_cast<double>(edge) * width, std::log10(1 + counts[bin])});
  }
  page.put(R"(<figure id="histogram">)");
  put_chart(page, chart);
  page.put("<figcaption><b>Histogram</b> Of {} voxels on an even grid{}.</figcaption></figure>\n",
           values.size(), values.size() < scatter.points().size() ? ", in the part that was seen" : "");
}

void put_result_pictures(Markup& page, const Plan& plan, const ThumbnailSite& site, const Thumbnails& all,
                         std::string_view gap) {
  const std::span<const Thumbnail> thumbnails = all.of_result();
  const Volume& volume = *site.volume;
  page.put(R"(<section id="result"><h2>{} <small>after {}</small></h2><div class="tiles">)",
           volume.is_reconstructed ? "Reconstruction" : "Result", plan.trace[site.step].step->name.method);
  // The rows of a sweep are its values, and a cut across those shows nothing.
  const Sweep* const sweep = sweep_of(plan);
  const bool rows_are_values = sweep != nullptr && site.step >= branches_of(plan.trace).begin;
  const std::span<const Thumbnail> planes = thumbnails.first(rows_are_values ? 1 : 3);
  const Contrast contrast = common_contrast(planes);
  for (const Thumbnail& plane : planes) {
    put_plane(page, plane, contrast,
              rows_are_values ? fmt::format("With {}: {}", sweep->parameter,
                                            sweep->values[sweep->values.size() / 2].to_yaml())
                              : title_of_plane(plane, volume.is_reconstructed),
              gap);
  }
  page.put("</div>");
  if (const std::optional<SliceCrops>& crops = all.crops()) put_crops(page, *crops, contrast);
  put_histogram(page, thumbnails.back(), contrast, volume.quantity);
  page.put("</section>\n");
}

}  // namespace

void put_pictures(Markup& page, const Plan& plan, const Thumbnails& thumbnails, std::string_view gap) {
  if (const std::optional<ThumbnailSite>& site = thumbnails.site())
    put_result_pictures(page, plan, *site, thumbnails, gap);
  page.put(R"(<section id="scan"><h2>Scan <small>as loaded</small></h2><div class="tiles">)");
  for (const Thumbnail& plane : thumbnails.of_scan())
    put_plane(page, plane, common_contrast({&plane, 1}), title_of_plane(plane, false), gap);
  page.put("</div></section>\n");
}

}  // namespace sinoflow::engine
