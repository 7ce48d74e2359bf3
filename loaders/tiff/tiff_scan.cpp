#include "loaders/tiff/tiff_scan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "formats/samples.hpp"
#include "formats/tiff/listing.hpp"
#include "loaders/angles.hpp"
#include "loaders/selection.hpp"
#include "loaders/tiff/page_stack.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow {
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

tiff::Pages read_pages(Files files, const fs::path& path, Warnings& warnings) {
  std::string name = files.size() == 1 ? files.front() : path.string();
  tiff::Pages pages = tiff::read_pages(std::move(files), std::move(name));
  warnings.insert(warnings.end(), pages.warnings.begin(), pages.warnings.end());
  return pages;
}

tiff::Pages read_projections(Files files, const fs::path& path, Warnings& warnings) {
  if (files.empty()) {
    throw Error(path.string() + " has no projections: it holds no TIFF files but darks and flats",
                "In a folder, names that start with 'dark' or 'flat' are not projections.");
  }
  return read_pages(std::move(files), path, warnings);
}

/// What is left of a file's name without its numbers, which is the same throughout one series.
std::string series_of(const std::string& file) {
  std::string name = fs::path(file).stem().string();
  std::erase_if(
      name, [](char letter) { return (letter >= '0' && letter <= '9') || letter == '.' || letter == '-'; });
  return name;
}

void warn_of_strangers(const Files& files, Warnings& warnings) {
  const auto last = std::ranges::adjacent_find(files, std::not_equal_to(), series_of);
  if (last == files.end()) return;
  warnings.push_back(fmt::format(
      "{} and {} are named unlike each other, but both are taken for projections; darks and flats must start "
      "with 'dark' and 'flat'",
      *last, *std::next(last)));
}

std::string codec_name(tiff::Codec codec) {
  switch (codec) {
    case tiff::Codec::deflate: return "deflate";
    case tiff::Codec::lzw: return "LZW";
    case tiff::Codec::packbits: return "PackBits";
    default: return "zstd";
  }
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
  if (first.codec != tiff::Codec::none) description.compression.push_back(codec_name(first.codec));
  description.angle_unit = "degrees";
}

class Opener {
 public:
  Opener(const fs::path& path, const LoaderOptions& options)
      : path_(path), options_(options), files_(tiff::list_scan(path)) {}

  ScanParts open() && {
    check_options();
    set_aside(options_.darks);
    set_aside(options_.flats);
    warn_of_strangers(files_.projections, parts_.warnings);
    tiff::Pages pages = read_projections(std::move(files_.projections), path_, parts_.warnings);
    describe(pages, parts_.description);
    stack_ = page_stack(std::move(pages));
    const std::vector keys(stack_->shape().angles, Key::projection);
    selection_ = select_projections(*stack_, keys, options_, parts_.warnings);
    parts_.projections = stack_->select(selection_.frames, selection_.crop);
    parts_.crop = selection_.crop;
    parts_.angles = angles(keys);
    parts_.darks = references(options_.darks, parts_.description.darks);
    parts_.flats = references(options_.flats, parts_.description.flats);
    return std::move(parts_);
  }

 private:
  void check_options() {
    if (!options_.even_angles && !options_.angles_file) {
      throw Error(path_.string() + " is a TIFF scan, which records no angles",
                  "Give the loader 'rotation_angles: {file: angles.txt}', with degrees on each line, or "
                  "'rotation_angles: {user_defined: {start_angle: 0, stop_angle: 180, angles_total: N}}'. "
                  "As a flag: --set 'loader.rotation_angles={file: angles.txt}'.");
    }
    if (options_.data_path || options_.key_path) {
      parts_.warnings.push_back(fmt::format(
          "{} is a TIFF scan, so 'data_path' and 'image_key_path' have no effect", path_.string()));
    }
  }

  /// A file of the folder that is named as the darks or the flats is no projection, whatever it is called.
  void set_aside(const ReferenceOptions& options) {
    if (!options.file || is_same(*options.file, path_)) return;
    const fs::path name = fs::path(*options.file).filename();
    if (is_same(*options.file, path_ / name)) std::erase(files_.projections, (path_ / name).string());
  }

  std::vector<double> angles(std::span<const Key> keys) {
    if (options_.even_angles) return even_angles(*options_.even_angles, selection_.frames.size());
    const RecordedAngles recorded = read_angles_file(options_.angles_file.value_or(""));
    parts_.description.paths.push_back({"angles", recorded.source});
    return pick_angles(recorded, keys, selection_.frames, parts_.warnings);
  }

  /// Null where there are none.
  std::unique_ptr<FrameStack> reference_stack(const ReferenceOptions& options) {
    if (options.file && !is_same(*options.file, path_)) return tiff_references(options, parts_.warnings);
    Files& files = files_for(options, files_);
    return files.empty() ? nullptr : page_stack(read_pages(std::move(files), path_, parts_.warnings));
  }

  std::unique_ptr<Frames> references(const ReferenceOptions& options, std::size_t& count) {
    if (options.origin == ReferenceOptions::Origin::none) return nullptr;
    const std::unique_ptr<FrameStack> stack = reference_stack(options);
    std::vector<std::size_t> frames(stack ? stack->shape().angles : 0);
    std::iota(frames.begin(), frames.end(), 0);
    frames = select_references(stack ? *stack : *stack_, std::move(frames), stack_->shape(), options,
                               parts_.warnings);
    count = frames.size();
    if (!stack || frames.empty()) return nullptr;
    parts_.description.paths.push_back({options.noun + "s", stack->name()});
    return stack->select(frames, selection_.crop);
  }

  const fs::path& path_;
  const LoaderOptions& options_;
  tiff::ScanFiles files_;
  ScanParts parts_;
  std::unique_ptr<FrameStack> stack_;
  Selection selection_;
};

}  // namespace

bool is_tiff(const fs::path& path) { return tiff::is_tiff_file(path) || tiff::is_tiff_folder(path); }

ScanParts open_tiff_scan(const fs::path& path, const LoaderOptions& options) {
  return Opener(path, options).open();
}

std::unique_ptr<FrameStack> tiff_references(const ReferenceOptions& options, Warnings& warnings) {
  const fs::path path = options.file.value_or("");
  const std::string subject = fmt::format("cannot read the {}s from {}", options.noun, path.string());
  std::error_code failure;
  if (!fs::exists(fs::status(path, failure))) throw Error(fmt::format("{}: {}", subject, failure.message()));
  if (!is_tiff(path)) throw Error(subject + ": it is neither a TIFF file nor a folder of them");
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
  } else if (!files.projections.empty()) {
    warnings.push_back(fmt::format(
        "the {0}s are the files of {1} that start with '{0}', and not {2} such as {3}", options.noun,
        path.string(), counted(files.projections.size(), "other"), files.projections.front()));
  }
  return page_stack(read_pages(std::move(named), path, warnings));
}

std::size_t tiff_projection_count(const fs::path& path) {
  Warnings ignored;
  return read_projections(tiff::list_scan(path).projections, path, ignored).pages.size();
}

}  // namespace sinoflow
