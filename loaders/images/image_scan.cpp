#include "loaders/images/image_scan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "formats/arrays/samples.hpp"
#include "loaders/frames/appearance.hpp"
#include "loaders/frames/selection.hpp"
#include "loaders/frames/text_table.hpp"
#include "loaders/frames/thinning.hpp"
#include "loaders/frames/transposed_stack.hpp"
#include "loaders/frames/written_frames.hpp"
#include "loaders/images/esrf_layout.hpp"
#include "loaders/images/image_series.hpp"
#include "loaders/images/listing.hpp"
#include "loaders/volumes/volume_scan.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::loaders {
namespace {

namespace fs = std::filesystem;
using Files = std::vector<std::string>;
using Warnings = std::vector<std::string>;

bool is_same(const fs::path& one, const fs::path& other) {
  std::error_code ignored;
  return fs::equivalent(one, other, ignored);
}

Files& files_for(const ReferenceOptions& options, ScanFiles& files) {
  return options.noun == "dark" ? files.darks : files.flats;
}

/// References that were taken before and after a scan are of one kind.
std::string kind_of_reference(const std::string& file) {
  std::string name = tiff::series_name(file);
  for (const std::string_view word : {"before", "after", "pre", "post", "start", "begin", "end"}) {
    if (const std::size_t place = name.find(word); place != std::string::npos) name.erase(place, word.size());
  }
  return name;
}

/// By name, with runs of digits as numbers.
bool is_in_plain_order(const tiff::Pages& stack) {
  return std::ranges::is_sorted(
      stack.pages, tiff::naturally_before,
      [&](const tiff::Page& page) -> const std::string& { return stack.files[page.file]; });
}

/// As the first page is stored.
void describe(const ImagePages& stack, ScanDescription& description) {
  const tiff::Page& first = stack.pages.front();
  description.format = name_of(stack.format);
  description.paths.push_back({"frames", stack.name});
  description.shape = {stack.pages.size(), stack.rows, stack.columns};
  description.type = type_name({stack.sample.kind, stack.sample.size, first.swapped});
  if (first.run == 0) description.chunks = {1, first.piece_rows, first.piece_columns};
  if (first.predictor != tiff::Predictor::none) description.compression.emplace_back("predictor");
  constexpr std::array codecs{"", "deflate", "LZW", "PackBits", "zstd"};  // In the order of `Codec`.
  if (first.codec != tiff::Codec::none)
    description.compression.emplace_back(codecs.at(static_cast<std::size_t>(first.codec)));
  description.angle_unit = "degrees";
}

/// Those that all headers record, if the motor has moved.
std::optional<RecordedAngles> angles_in_headers(const ImagePages& pages) {
  const std::vector<double> degrees = pages.recorded(&FrameRecord::degrees);
  if (degrees.empty() || degrees.front() == degrees[degrees.size() / 2]) return std::nullopt;
  return RecordedAngles{"the headers of " + pages.name, degrees, "degrees"};
}

class Opener {
 public:
  Opener(const fs::path& path, const LoaderOptions& options)
      : path_(path),
        options_(options),
        files_(list_scan(path, has_pattern() ? *options.data_path : "")),
        esrf_(EsrfLayout::of(path, files_)) {}

  ScanParts open() && {
    warn_of_unused_paths();
    set_aside(options_.darks);
    set_aside(options_.flats);
    // The last file may be half written.
    if (options_.is_growing && !files_.projections.empty()) files_.projections.pop_back();
    ImageSeries series(path_, files_, parts_.warnings);
    const ImagePages& pages = *series.pages();
    describe(pages, parts_.description);
    if (esrf_) esrf_->describe(parts_);
    stack_ = stack_of(series.pages());
    if (options_.angles_file) listed_ = read_angles_file(*options_.angles_file, options_.angles_column);
    if (const Value marks = marks_of_slices(pages.imagej_text);
        !marks.is_null() && !listed_ && !options_.even_angles) {
      series.require_unbroken();
      return open_slice_images(std::move(stack_), marks, options_, std::move(parts_));
    }
    are_sinograms_ = options_.sinograms ? *options_.sinograms : angles_fit_height(pages);
    if (are_sinograms_) {
      series.require_unbroken();
      stack_ = transposed(std::move(stack_));
      parts_.notes.emplace_back("Each page is a sinogram.");
    }
    const std::vector keys(stack_->shape().angles, Key::projection);
    projections_ = select_projections(*stack_, keys, options_, parts_);
    const Thinning thinning(projections_, options_, parts_.warnings);
    parts_.angles = angles(series, keys);
    add_references(options_.darks);
    add_references(options_.flats);
    add_exposures(pages);
    parts_.projections = require_written(stack_->select(thinning.frames(), parts_.crop), *stack_,
                                         thinning.frames(), parts_.rows);
    thinning.apply(parts_);
    judge_values(*stack_, thinning.frames(), options_, parts_);
    if (!is_in_plain_order(pages)) parts_.corrections.emplace_back("order of names");
    return std::move(parts_);
  }

 private:
  bool has_pattern() const { return options_.data_path && is_pattern(*options_.data_path); }

  void warn_of_unused_paths() {
    if ((options_.data_path && !has_pattern()) || options_.key_path) {
      parts_.warnings.push_back(fmt::format(
          "{} is a scan of image files, so 'data_path' and 'image_key_path' have no effect", path_.string()));
    }
  }

  /// Files of the folder that are named as the darks or the flats are no projections, whatever they are
  /// called.
  void set_aside(const ReferenceOptions& options) {
    if (!options.file || is_same(*options.file, path_)) return;
    std::set<std::string> named;
    for (const fs::path file : options.matches.empty() ? Files{*options.file} : options.matches) {
      std::error_code ignored;
      named.insert(fs::relative(fs::absolute(file).parent_path(), path_, ignored) / file.filename());
    }
    const auto is_named = [&](const std::string& name) {
      return named.contains(name) || named.contains("./" + name);
    };
    std::ranges::copy_if(files_.projections, std::back_inserter(files_.set_aside), is_named);
    for (Files* const list : {&files_.projections, &files_.darks, &files_.flats})
      std::erase_if(*list, is_named);
  }

  /// With about as many pages as angles, or with flats, it is more likely that frames are missing.
  bool angles_fit_height(const ImagePages& pages) const {
    const std::size_t count = listed_                ? listed_->values.size()
                              : options_.even_angles ? options_.even_angles->count
                                                     : 0;
    const std::size_t stored = pages.pages.size();
    const bool has_flats = !files_.flats.empty() || options_.flats.origin == ReferenceOptions::Origin::named;
    return !options_.is_growing && count == pages.rows && !has_flats && options_.frames.is_whole() &&
           (10 * stored < 9 * count || 10 * stored > 11 * count);
  }

  std::optional<RecordedAngles> recorded_angles(const ImagePages& pages) const {
    if (!esrf_) return angles_in_headers(pages);
    if (pages.pages.size() != esrf_->planned && options_.frames.is_whole() && !options_.is_growing) {
      throw Error(fmt::format("{} is incomplete: its TOMO_N is {}, but it has {}", path_.string(),
                              esrf_->planned, counted(pages.pages.size(), "projection")),
                  "Copy the scan again. To use what there is, give the loader a 'preview' of the angles.");
    }
    return esrf_->angles;
  }

  std::vector<double> angles(ImageSeries& series, std::span<const Key> keys) {
    const std::optional<EvenAngles>& even = options_.even_angles;
    if (!listed_ && !even) listed_ = recorded_angles(*series.pages());
    if (listed_ && options_.is_growing) keep_first_angles(keys.size(), *listed_);
    std::vector<double> radians;
    if (!are_sinograms_) {
      radians = series.arrange({projections_.front(), projections_.back() + 1}, even, listed_);
    } else if (listed_ || even) {
      radians =
          even ? even_angles(*even, projections_.size()) : pick_angles(listed_.value(), keys, projections_);
    }
    // With a path, the user expects angles that are stored.
    if (radians.empty() || options_.angle_path) {
      throw Error(
          fmt::format("{} is a {} scan, which records no angles", path_.string(), parts_.description.format),
          "Give the loader 'rotation_angles: {file: angles.txt}', with degrees on each line, or "
          "'rotation_angles: {user_defined: {start_angle: 0, stop_angle: 180, angles_total: N}}'. "
          "As a flag: --set 'loader.rotation_angles={file: angles.txt}'.");
    }
    if (!even)
      parts_.description.paths.push_back({"angles", listed_ ? listed_->source : "the names of the files"});
    if (listed_) describe_unit(*listed_, std::vector(listed_->values.size(), Key::projection), parts_);
    return radians;
  }

  /// ESRF's darkend files hold a sum.
  double exposures_in(const ImagePages& darks) const {
    if (darks.format != FrameFormat::edf ||
        !fs::path(darks.files.front()).filename().native().starts_with("darkend"))
      return 1;
    if (const double summed = darks.records.front().summed; summed > 0) return summed;
    if (esrf_ && esrf_->summed_darks) return *esrf_->summed_darks;
    if (darks.sample.kind == SampleType::Kind::real || darks.sample.size <= 2) return 1;
    throw Error(darks.name + " is the sum of several darks, but nothing says of how many",
                "Put the scan's .info file beside it, or give the loader 'darks: {file: dark.edf}'.");
  }

  void add_references(const ReferenceOptions& options) {
    if (options.origin == ReferenceOptions::Origin::none) return;
    const bool are_darks = options.noun == "dark";
    Files& files = files_for(options, files_);
    std::shared_ptr<const ImagePages> pages;
    std::unique_ptr<FrameStack> own;
    if (options.file && !is_same(*options.file, path_)) {
      own = image_references(options, parts_.warnings);
    } else if (!files.empty()) {
      pages = read_image_pages(path_, std::move(files), parts_.warnings);
      own = stack_of(pages, are_darks ? exposures_in(*pages) : 1);
    }
    const FrameStack& stack = own ? *own : *stack_;
    const std::vector<std::size_t> taken =
        take_references(stack, indices_of({0, own ? own->shape().angles : 0}), stack_->shape(), options,
                        stack.name(), parts_);
    if (are_darks || !pages || taken.empty()) return;
    flat_times_ = at_places(pages->recorded(&FrameRecord::count_time), taken);
    flat_currents_ = at_places(pages->recorded(&FrameRecord::ring_current), taken);
    if (esrf_ && esrf_->flat_places.size() == pages->pages.size())
      parts_.flat_runs =
          runs_of_flats(at_places(esrf_->flat_places, taken), projections_, stack_->shape().angles);
  }

  void add_exposures(const ImagePages& pages) {
    const auto add = [&](const char* name, double FrameRecord::*member, const std::vector<double>& of_flats) {
      if (are_sinograms_ || std::ranges::count(options_.ignored_records, name) > 0) return;
      const std::string source = fmt::format("the {} in the headers of {}", name, path_.string());
      if (parts_.exposures.multiply({source, at_places(pages.recorded(member), projections_)},
                                    projections_.size(), {source, of_flats}, parts_.description.flats))
        parts_.description.exposures.emplace_back(name);
    };
    add("count_time", &FrameRecord::count_time, flat_times_);
    add("ring_current", &FrameRecord::ring_current, flat_currents_);
  }

  const fs::path& path_;
  const LoaderOptions& options_;
  ScanFiles files_;
  std::optional<EsrfLayout> esrf_;
  ScanParts parts_;
  std::unique_ptr<FrameStack> stack_;
  std::optional<RecordedAngles> listed_;
  bool are_sinograms_ = false;
  std::vector<std::size_t> projections_;
  std::vector<double> flat_times_;
  std::vector<double> flat_currents_;
};

}  // namespace

ScanParts open_image_scan(const fs::path& path, const LoaderOptions& options) {
  return Opener(path, options).open();
}

void match_references(const fs::path& scan, ReferenceOptions& options) {
  std::error_code ignored;
  if (!options.file || !is_pattern(*options.file) || fs::exists(*options.file, ignored)) return;
  for (const fs::path& base : {fs::is_directory(scan, ignored) ? scan : scan.parent_path(), fs::path()}) {
    for (const std::string& name : files_matching(base, *options.file)) {
      if (has_image_ending(name)) options.matches.push_back(base / name);
    }
    if (options.matches.empty()) continue;
    options.file = options.matches.front();
    return;
  }
  throw Error(
      fmt::format("no image matches the {}s' pattern {}", options.noun, *options.file),
      "It counts from the scan's folder or from the working one, and only its last part may have wildcards.");
}

std::unique_ptr<FrameStack> image_references(const ReferenceOptions& options, Warnings& warnings) {
  const fs::path path = options.file.value_or("");
  const std::string subject = fmt::format("cannot read the {}s from {}", options.noun, path.string());
  if (options.key_path) {
    throw Error(subject + ": image files have no image keys",
                fmt::format("Leave 'image_key_path' out of '{}s'.", options.noun));
  }
  if (options.data_path) {
    warnings.push_back(fmt::format("the {}s {} are image files, so their 'data_path' has no effect",
                                   options.noun, path.string()));
  }
  if (options.matches.size() > 1) {
    Files names;
    for (const fs::path match : options.matches) names.push_back(match.filename());
    return stack_of(read_image_pages(fs::absolute(path).parent_path(), std::move(names), warnings));
  }
  ScanFiles files = list_folder(path);
  const bool is_sorted_by_name = !files.darks.empty() || !files.flats.empty();
  Files named = std::move(files_for(options, files));
  if (named.empty()) {
    if (is_sorted_by_name) {
      throw Error(
          fmt::format("{}: it holds other frames, and no name in it starts with '{}'", subject, options.noun),
          fmt::format("Name one file, or a folder that holds only {}s.", options.noun));
    }
    named.swap(files.projections);
    if (const auto last = std::ranges::adjacent_find(named, std::not_equal_to(), kind_of_reference);
        last != named.end()) {
      throw Error(
          fmt::format("{}: it holds several series, as in {} and {}", subject, *last, *std::next(last)),
          fmt::format("Start the names of the {0}s with '{0}', or name a folder that holds only them.",
                      options.noun));
    }
  } else if (!files.projections.empty()) {
    warnings.push_back(fmt::format("the {0}s are the files of {1} that are named so, and not {2} such as {3}",
                                   options.noun, path.string(), counted(files.projections.size(), "other"),
                                   files.projections.front()));
  }
  return stack_of(read_image_pages(path, std::move(named), warnings));
}

std::optional<MissingAngles> missing_angles(const fs::path& path) {
  Warnings ignored;
  ScanFiles files = list_scan(path);
  if (EsrfLayout::of(path, files)) return std::nullopt;
  const ImageSeries series(path, files, ignored);
  const ImagePages& pages = *series.pages();
  if (angles_in_headers(pages) || !marks_of_slices(pages.imagej_text).is_null()) return std::nullopt;
  const auto says_so = [](const std::string& word) {
    return word == "sino" || word.starts_with("sinogram") || word == "sinos";
  };
  const bool is_named_so =
      std::ranges::any_of(words_of(fs::path(pages.files.front()).filename().native()), says_so);
  if (files.flats.empty() && (pages.pages.size() == 1 || is_named_so)) return MissingAngles{pages.rows, true};
  const std::optional<std::size_t> count = series.angles_needed();
  return count ? std::optional(MissingAngles{*count}) : std::nullopt;
}

}  // namespace sinoflow::loaders
