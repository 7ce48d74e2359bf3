#include "engine/look/picture_file.hpp"

#include <fmt/format.h>

#include <ostream>

#include "engine/job/scan_name.hpp"
#include "formats/images/png_encoder.hpp"
#include "formats/storage/ownership.hpp"
#include "formats/storage/temporary_file.hpp"
#include "runtime/core/address.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::engine {
namespace {

/// No input is a PNG, so this guards them all, with the files that a scan links to.
bool is_png_or_empty(const std::filesystem::path& file) {
  return std::filesystem::is_regular_file(file) &&
         (start_of_file(file).starts_with("\x89PNG") || std::filesystem::is_empty(file));
}

}  // namespace

PictureFile::PictureFile(const std::filesystem::path& chosen, const std::filesystem::path& scan,
                         const std::string& kind)
    : path_(chosen.empty() ? fmt::format("{}-{}.png", scan_stem(scan), kind) : chosen.native()) {
  require_local(path_);
  if (path_.extension() != ".png" && path_.extension() != ".PNG")
    throw Error(fmt::format("--out is {}, but the picture is a PNG", path_.string()), "End it in .png.");
  if (!std::filesystem::is_directory(folder()))
    throw Error(fmt::format("the folder of {} does not exist", path_.string()), "Make it first.");
  if (std::filesystem::exists(path_) && !is_png_or_empty(path_)) {
    throw Error(fmt::format("{} exists, and is not a PNG picture", path_.string()),
                "Choose another name with --out.");
  }
  sweep_temporary_files(folder());
  const TemporaryFile trial(folder());  // So that a folder without write access is refused before the work.
}

std::filesystem::path PictureFile::folder() const { return std::filesystem::absolute(path_).parent_path(); }

void PictureFile::write(const Image& grey) const {
  write_whole_file(path_, [&](std::ostream& file) {
    encode_png(grey, [&](std::span<const std::byte> bytes) {
      file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
    });
  });
}

Bytes PictureFile::stretching_bytes(std::size_t height, std::size_t width) {
  const Image grey{.height = height, .width = width};
  return Buffer::cost(most_contrast_samples * sizeof(float)) + Buffer::cost(grey.bytes()) +
         png_cost(grey).memory;
}

Contrast PictureFile::write_stretched(const Image& values, MemoryBudget& budget) const {
  Image image{.height = values.height, .width = values.width};
  const Buffer samples(budget, "picture", most_contrast_samples * sizeof(float));
  const Buffer grey(budget, "picture", image.bytes());
  const Lease encoder = budget.lease("picture", png_cost(image).memory);
  const Contrast contrast = percentile_contrast(values, samples.as<float>());
  stretch_to_grey(values, contrast, grey.as<std::uint8_t>());
  image.pixels = grey.data();
  write(image);
  return contrast;
}

}  // namespace sinoflow::engine
