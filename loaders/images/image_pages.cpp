#include "loaders/images/image_pages.hpp"

#include <fmt/format.h>

#include "formats/storage/inputs.hpp"
#include "loaders/frames/corrected_stack.hpp"
#include "loaders/images/page_stack.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::loaders {
namespace {

struct StoredImage {
  PlainImage image;
  Bytes file_size = 0;
};

StoredImage read_stored_image(const std::string& path, FrameFormat format) {
  try {
    std::error_code failure;
    const Bytes size = std::filesystem::file_size(path, failure);
    if (failure) throw Error("cannot be read: " + failure.message());
    return {format == FrameFormat::edf ? read_edf_header(path) : read_fits_header(path), size};
  } catch (const Error& error) {
    throw Error(path + " " + error.what());
  }
}

void add_pages(const StoredImage& stored, std::uint32_t file, ImagePages& stack) {
  const PlainImage& image = stored.image;
  const SampleType sample{image.sample.kind, image.sample.size};
  const std::string path = stack.folder + stack.files[file];
  if (file == 0) {
    stack.rows = image.shape.rows;
    stack.columns = image.shape.columns;
    stack.sample = sample;
    stack.packing = image.packing;
  }
  if (image.shape.rows != stack.rows || image.shape.columns != stack.columns || sample != stack.sample ||
      image.packing != stack.packing) {
    throw Error(fmt::format("{} differs from {} in its size, its type or its scale", path,
                            stack.folder + stack.files[0]),
                "All frames must be stored alike. Move other images out of the scan.");
  }
  if (stack.pages.size() + image.shape.angles > tiff::most_pages)
    throw Error(fmt::format("{} is past the limit of {} frames", path, tiff::most_pages));
  const Bytes frame_bytes = stack.rows * stack.columns * sample.size;
  for (std::uint32_t frame = 0; frame < image.shape.angles; ++frame) {
    const Bytes start = image.offset + frame * frame_bytes;
    stack.pages.push_back({.file = file,
                           .number = frame,
                           .run = start,
                           .swapped = image.sample.swapped,
                           .complete = start + frame_bytes <= stored.file_size});
  }
  stack.records.push_back(image.record);
  note_input(path);
}

void read_plain_pages(ImagePages& stack) {
  std::vector<StoredImage> images(stack.files.size());
  io::for_each(images.size(), [&](std::size_t file) {
    images[file] = read_stored_image(stack.folder + stack.files[file], stack.format);
  });
  for (std::uint32_t file = 0; file < images.size(); ++file) add_pages(images[file], file, stack);
}

}  // namespace

std::vector<double> ImagePages::recorded(double FrameRecord::*member) const {
  std::vector<double> values;
  for (const tiff::Page& page : pages) {
    if (records.empty() || !std::isfinite(records[page.file].*member)) return {};
    values.push_back(records[page.file].*member);
  }
  return values;
}

std::shared_ptr<ImagePages> read_image_pages(const std::filesystem::path& path,
                                             std::vector<std::string> files,
                                             std::vector<std::string>& warnings) {
  std::error_code ignored;
  std::string folder = std::filesystem::is_directory(path, ignored) ? (path / "").string() : "";
  std::string name = files.size() == 1 ? folder + files.front() : path.string();
  const FrameFormat format = format_by_contents(folder + files.front())
                                 .value_or(format_by_name(files.front()).value_or(FrameFormat::tiff));
  auto pages = std::make_shared<ImagePages>();
  pages->format = format;
  tiff::Pages& plain = *pages;
  if (format == FrameFormat::tiff) {
    plain = tiff::read_pages(std::move(files), std::move(name), std::move(folder));
  } else {
    plain = {.name = std::move(name), .folder = std::move(folder), .files = std::move(files)};
    read_plain_pages(*pages);
  }
  warnings.insert(warnings.end(), pages->warnings.begin(), pages->warnings.end());
  return pages;
}

std::unique_ptr<FrameStack> stack_of(const std::shared_ptr<const ImagePages>& pages, double divisor) {
  const bool is_uint32 = pages->sample == SampleType{SampleType::Kind::unsigned_integer, 4};
  return corrected(page_stack(pages), {.no_data = is_uint32 ? std::optional(no_data_in_uint32) : std::nullopt,
                                       .scale = pages->packing.scale / divisor,
                                       .offset = pages->packing.offset / divisor});
}

}  // namespace sinoflow::loaders
