#pragma once

#include <ostream>

#include "formats/images/image.hpp"
#include "formats/tiff/page_labels.hpp"

namespace sinoflow::inline formats::tiff {

/// A TIFF file whose pages follow each other uncompressed and without a gap, as ImageJ needs them. All
/// directories lie in front, so the pages can be written in any order. Past 4 GiB it is a BigTIFF.
class PlainStack {
 public:
  PlainStack() = default;
  /// `page` needs no pixels.
  PlainStack(const Image& page, std::size_t pages, PageLabels labels)
      : page_(page), pages_(pages), labels_(std::move(labels)) {}

  /// Of a page's pixels; past the last page, the size of the file.
  Bytes offset_of(std::size_t page) const;

  /// All that comes before the pixels.
  void write_directories(std::ostream& file) const;

 private:
  Image page_;
  std::size_t pages_ = 0;
  PageLabels labels_;
};

}  // namespace sinoflow::inline formats::tiff
