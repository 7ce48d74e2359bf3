#pragma once

#include <memory>
#include <optional>

#include "formats/tiff/names.hpp"
#include "formats/tiff/pages.hpp"
#include "loaders/frames/angles.hpp"
#include "loaders/frames/options.hpp"
#include "loaders/images/image_pages.hpp"
#include "loaders/images/listing.hpp"

namespace sinoflow::loaders {

/// The projections of a scan of image files in their true order, and the angle of each.
class ImageSeries {
 public:
  /// Takes the projections out of `files`. The warnings outlive it.
  ImageSeries(const std::filesystem::path& path, ScanFiles& files, std::vector<std::string>& warnings);

  std::shared_ptr<const ImagePages> pages() const { return pages_; }

  /// How many angles must be given, missing files included. Nothing where the names hold them.
  std::optional<std::size_t> angles_needed() const;

  /// The angles of some frames in radians, from whichever is given, or else from the names. Empty where those
  /// do not suffice. Refuses frames that are not one series, and angles that the names contradict.
  ///
  /// Where the names hold angles that go to and fro, it puts these frames of `pages` in the order of their
  /// angles, as the names alone would. So it can be called only once.
  std::vector<double> arrange(Range frames, const std::optional<EvenAngles>& even,
                              const std::optional<RecordedAngles>& list);

  /// For frames that have no angles: refuses files that are not one series, or whose numbering has a gap.
  void require_unbroken() const;

 private:
  /// The place of each frame in the numbering of the files.
  struct Numbering {
    std::vector<std::size_t> places;
    /// In files, and the first file that follows a gap.
    std::size_t missing = 0;
    std::size_t after_gap = 0;
  };

  std::vector<double> angles(Range frames, const std::optional<EvenAngles>& even,
                             const std::optional<RecordedAngles>& list) const;
  Range all_frames() const { return {0, pages_->pages.size()}; }
  Range files_of(Range frames) const;
  std::span<const tiff::Label> labels_of(Range files) const;
  bool has_named_angles(Range frames) const;
  Numbering numbering(Range frames) const;
  std::vector<double> listed_angles(const RecordedAngles& list, Range frames, const Numbering& numbers,
                                    bool& counts_gaps) const;
  std::optional<std::vector<double>> matched_to_names(const std::vector<double>& given, Range frames) const;

  void require_one_series(Range frames) const;
  void require_one_part(Range frames) const;
  [[noreturn]] void refuse_gap(const Numbering& numbers, Range frames) const;

  std::string path_;
  std::vector<std::string>& warnings_;
  /// One for each file.
  std::vector<tiff::Label> labels_;
  /// Those that the darks and flats have, where all files share one counter. They ascend.
  std::vector<double> reference_numbers_;
  std::shared_ptr<ImagePages> pages_;
};

}  // namespace sinoflow::loaders
