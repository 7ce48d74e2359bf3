#include "formats/tiff/description.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "runtime/core/error.hpp"
#include "runtime/host/small_files.hpp"

namespace sinoflow::tiff {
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
  return {.frames = number_after(text, "\nimages="), .channels = channels};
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

}  // namespace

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

}  // namespace sinoflow::tiff
