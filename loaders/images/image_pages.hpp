#pragma once

#include <filesystem>
#include <memory>

#include "formats/images/image_formats.hpp"
#include "formats/images/plain_image.hpp"
#include "formats/tiff/pages.hpp"
#include "loaders/frames/frames.hpp"

namespace sinoflow::loaders {

/// The frames of some image files. Those of EDF and FITS are described as plain TIFF pages are.
struct ImagePages : tiff::Pages {
  FrameFormat format = FrameFormat::tiff;
  Packing packing;
  /// One for each file, except of TIFF.
  std::vector<FrameRecord> records;

  /// For each page; empty unless all files record it.
  std::vector<double> recorded(double FrameRecord::*member) const;
};

/// Reads the headers of some files of the scan at `path`, and passes on what they warn of.
std::shared_ptr<ImagePages> read_image_pages(const std::filesystem::path& path,
                                             std::vector<std::string> files,
                                             std::vector<std::string>& warnings);

/// With their packing undone, and divided by `divisor`.
std::unique_ptr<FrameStack> stack_of(const std::shared_ptr<const ImagePages>& pages, double divisor = 1);

}  // namespace sinoflow::loaders
