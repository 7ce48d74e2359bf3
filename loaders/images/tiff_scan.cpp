#include "loaders/images/tiff_scan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "formats/arrays/samples.hpp"
#include "formats/tiff/listing.hpp"
#include "loaders/frames/corrected_stack.hpp"
#include "loaders/frames/selection.hpp"
#include "loaders/frames/written_frames.hpp"
#include "loaders/images/page_stack.hpp"
#include "loaders/images/tiff_series.hpp"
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

Files& files_for(const ReferenceOptions& options, tiff::ScanFiles& files) {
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

std::unique_ptr<FrameStack> stack_of(const std::shared_ptr<const tiff::Pages>& pages) {
  const bool is_uint32 = pages->sample == SampleType{SampleType::Kind::unsigned_integer, 4};
  return corrected(page_stack(pages),
                   {.no_data = is_uint32 ? std::optional(no_data_in_uint32) : std::nullopt});
}

/// By name, with runs of digits as numbers.
bool is_in_plain_order(const tiff::Pages& stack) {
  return std::ranges::is_sorted(
      stack.pages, tiff::naturally_before,
      [&](const tiff::Page& page) -> const std::string& { return stack.files[page.file]; });
}

/// As the first page is stored.
void describe(const tiff::Pages& stack, ScanDescription& description) {
  const tiff::Page& first = stack.pages.front();
  description.format = "TIFF";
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

class Opener {
 public:
  Opener(const fs::path& path, const LoaderOptions& options)
      : path_(path), options_(options), files_(tiff::list_scan(path)) {}

  ScanParts open() && {
    warn_of_unused_paths();
    set_aside(options_.darks);
    set_aside(options_.flats);
    TiffSeries series(path_, files_, parts_.warnings);
    describe(*series.pages(), parts_.description);
    stack_ = stack_of(series.pages());
    const std::vector keys(stack_->shape().angles, Key::projection);
    projections_ = select_projections(*stack_, keys, options_, parts_);
    parts_.angles = angles(series);

    add_references(options_.darks);
    add_references(options_.flats);
    parts_.projections =
        require_written(stack_->select(projections_, parts_.crop), *stack_, projections_, parts_.rows);
    if (!is_in_plain_order(*series.pages())) parts_.corrections.emplace_back("order of names");
    return std::move(parts_);
  }

 private:
  void warn_of_unused_paths() {
    if (options_.data_path || options_.key_path) {
      parts_.warnings.push_back(fmt::format(
          "{} is a TIFF scan, so 'data_path' and 'image_key_path' have no effect", path_.string()));
    }
  }

  /// A file of the folder that is named as the darks or the flats is no projection, whatever it is called.
  void set_aside(const ReferenceOptions& options) {
    if (!options.file || is_same(*options.file, path_)) return;
    const fs::path name = fs::path(*options.file).filename();
    if (is_same(*options.file, path_ / name) && std::erase(files_.projections, name.string()) > 0)
      files_.set_aside.push_back(name.string());
  }

  std::vector<double> angles(TiffSeries& series) {
    const Range frames{projections_.front(), projections_.back() + 1};
    std::optional<RecordedAngles> listed;
    if (options_.angles_file) listed = read_angles_file(*options_.angles_file);
    std::vector<double> radians = series.arrange(frames, options_.even_angles, listed);
    // With a path, the user expects angles that are stored.
    if (radians.empty() || options_.angle_path) {
      throw Error(path_.string() + " is a TIFF scan, which records no angles",
                  "Give the loader 'rotation_angles: {file: angles.txt}', with degrees on each line, or "
                  "'rotation_angles: {user_defined: {start_angle: 0, stop_angle: 180, angles_total: N}}'. "
                  "As a flag: --set 'loader.rotation_angles={file: angles.txt}'.");
    }
    if (!options_.even_angles)
      parts_.description.paths.push_back({"angles", options_.angles_file.value_or("the names of the files")});
    if (listed) describe_unit(*listed, std::vector(listed->values.size(), Key::projection), parts_);
    return radians;
  }

  /// Without its darks or flats the result would be wrong, so a folder of them is not passed over.
  void require_no_subfolder(const std::string& noun) const {
    std::error_code failure;
    for (fs::directory_iterator entry(path_, failure); entry != end(entry); entry.increment(failure)) {
      if (!lowered(entry->path().filename().native()).starts_with(noun) ||
          !tiff::is_tiff_folder(entry->path()))
        continue;
      throw Error(fmt::format("{} has no {}s beside its projections, but has the folder {}", path_.string(),
                              noun, entry->path().filename().string()),
                  fmt::format("Give the loader '{0}s: {{file: {1}}}', or say '{0}s: ignore'.", noun,
                              entry->path().string()));
    }
  }

  /// Null where there are none.
  std::unique_ptr<FrameStack> reference_stack(const ReferenceOptions& options) {
    if (options.file && !is_same(*options.file, path_)) return tiff_references(options, parts_.warnings);
    Files& files = files_for(options, files_);
    if (!files.empty()) return stack_of(read_tiff_pages(path_, std::move(files), parts_.warnings));
    require_no_subfolder(options.noun);
    return nullptr;
  }

  void add_references(const ReferenceOptions& options) {
    if (options.origin == ReferenceOptions::Origin::none) return;
    const std::unique_ptr<FrameStack> own = reference_stack(options);
    const FrameStack& stack = own ? *own : *stack_;
    take_references(stack, indices_of({0, own ? own->shape().angles : 0}), stack_->shape(), options,
                    stack.name(), parts_);
  }

  const fs::path& path_;
  const LoaderOptions& options_;
  tiff::ScanFiles files_;
  ScanParts parts_;
  std::unique_ptr<FrameStack> stack_;
  std::vector<std::size_t> projections_;
};

}  // namespace

bool is_tiff(const fs::path& path) { return tiff::is_tiff_file(path) || tiff::is_tiff_folder(path); }

ScanParts open_tiff_scan(const fs::path& path, const LoaderOptions& options) {
  return Opener(path, options).open();
}

std::unique_ptr<FrameStack> tiff_references(const ReferenceOptions& options, Warnings& warnings) {
  const fs::path path = options.file.value_or("");
  const std::string subject = fmt::format("cannot read the {}s from {}", options.noun, path.string());
  if (options.key_path) {
    throw Error(subject + ": TIFF files have no image keys",
                fmt::format("Leave 'image_key_path' out of '{}s'.", options.noun));
  }
  if (options.data_path) {
    warnings.push_back(
        fmt::format("the {}s {} are TIFF, so their 'data_path' has no effect", options.noun, path.string()));
  }
  tiff::ScanFiles files = tiff::list_scan(path);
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
    warnings.push_back(fmt::format(
        "the {0}s are the files of {1} that start with '{0}', and not {2} such as {3}", options.noun,
        path.string(), counted(files.projections.size(), "other"), files.projections.front()));
  }
  return stack_of(read_tiff_pages(path, std::move(named), warnings));
}

std::optional<std::size_t> tiff_angles_needed(const fs::path& path) {
  Warnings ignored;
  tiff::ScanFiles files = tiff::list_scan(path);
  return TiffSeries(path, files, ignored).angles_needed();
}

}  // namespace sinoflow::loaders
