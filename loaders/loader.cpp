#include "loaders/loader.hpp"

#include <algorithm>
#include <cmath>

#include "formats/hdf5/file.hpp"
#include "formats/storage/input_file.hpp"
#include "loaders/images/image_pages.hpp"
#include "loaders/images/image_scan.hpp"
#include "loaders/images/listing.hpp"
#include "loaders/images/scan_format.hpp"
#include "loaders/memory/memory_scan.hpp"
#include "loaders/nexus/als_scan.hpp"
#include "loaders/nexus/conventions.hpp"
#include "loaders/nexus/hierarchy_scan.hpp"
#include "loaders/nexus/open_hierarchy.hpp"
#include "loaders/nexus/references.hpp"
#include "loaders/volumes/volume_scan.hpp"

namespace sinoflow::loaders {
namespace {

/// The loader of images reads only images, so darks and flats in other formats are added afterwards.
ScanParts open_images_with_any_references(const std::filesystem::path& scan, LoaderOptions options) {
  std::vector<ReferenceOptions> foreign;
  for (ReferenceOptions* references : {&options.darks, &options.flats}) {
    if (references->origin != ReferenceOptions::Origin::named || !references->file ||
        format_of(*references->file, references->noun + "s") == ScanFormat::tiff) {
      continue;
    }
    foreign.push_back(*references);
    references->origin = ReferenceOptions::Origin::none;
  }
  ScanParts parts = open_image_scan(scan, options);
  const Shape stored{parts.description.shape[0], parts.description.shape[1], parts.description.shape[2]};
  if (!foreign.empty() && !parts.is_logarithmic) parts.appearance = Appearance::counts;
  for (const ReferenceOptions& references : foreign)
    ReferenceFinder(parts, options, references, stored).take_file(std::nullopt);
  return parts;
}

ScanParts open_groups(const std::filesystem::path& scan, const LoaderOptions& options) {
  std::unique_ptr<Hierarchy> file = open_hierarchy(scan);
  if (!options.data_path && holds_volume(*file)) return open_saved_volume(*file, options);
  if (const std::optional<std::string> group = options.data_path ? std::nullopt : als_group(*file))
    return open_als_scan(*file, *group, options);
  return open_hierarchy_scan(std::move(file), options);
}

ScanParts open_files(const std::filesystem::path& scan, LoaderOptions options) {
  const InputRecording recording;
  const ScanFormat format = format_of(scan, "scan");
  match_references(scan, options.darks);
  match_references(scan, options.flats);
  ScanParts parts = format == ScanFormat::tiff ? open_images_with_any_references(scan, options)
                                               : open_groups(scan, options);
  hdf5::release_closed_files();
  parts.stamps = InputStamps(recording.files());
  return parts;
}

ScanParts open_parts(const ScanInput& input, const LoaderOptions& options) {
  const auto* const arrays = std::get_if<ScanArrays>(&input);
  ScanParts parts = arrays != nullptr ? open_memory_scan(*arrays, options)
                                      : open_files(std::get<std::filesystem::path>(input), options);
  Placement& placement = parts.placement;
  if (!placement.pixel_size) placement.pixel_size = parts.acquisition.pixel_size;
  placement.first_row += std::llround(static_cast<double>(parts.crop.rows.begin) * placement.steps[1]);
  apply_binning(options.binning, parts);
  return parts;
}

AxisPreview preview_of(Range range, const std::string& subject) {
  return {.subject = subject,
          .start = {Bound::Anchor::index, range.begin},
          .stop = {Bound::Anchor::index, range.end}};
}

LoaderOptions options_with_subset(const Value& parameters, std::optional<Range> continuous_scan_subset) {
  LoaderOptions options = parse_loader_options(parameters);
  if (continuous_scan_subset)
    options.frames = preview_of(*continuous_scan_subset, "--continuous-scan-subset");
  return options;
}

}  // namespace

Value check_loader(const Value& parameters) {
  parse_loader_options(parameters);
  Value::Map filled = loader_defaults();
  // These are written out only where they were given.
  std::erase_if(filled, [](const Value::Entry& entry) { return is_seldom_given(entry.key); });
  if (!parameters.is_null()) {
    for (const Value::Entry& given : parameters.map()) {
      const auto known = std::ranges::find(filled, given.key, &Value::Entry::key);
      (known != filled.end() ? *known : filled.emplace_back()) = given;
    }
  }
  Value result(std::move(filled));
  result.where = parameters.where;
  return result;
}

std::unique_ptr<Scan> open_scan(const ScanInput& scan, const Value& parameters,
                                std::optional<Range> continuous_scan_subset) {
  return scan_from(open_parts(scan, options_with_subset(parameters, continuous_scan_subset)));
}

std::unique_ptr<Scan> open_excerpt(const ScanInput& scan, const Value& parameters,
                                   std::optional<Range> continuous_scan_subset, const Volume& whole,
                                   Range rows) {
  LoaderOptions options = options_with_subset(parameters, continuous_scan_subset);
  options.rows = preview_of(
      {whole.origin.row + rows.begin * options.binning, whole.origin.row + rows.end * options.binning},
      "the sweep");
  ScanParts parts = open_parts(scan, options);
  parts.binning = whole.binning;
  parts.excerpt = {.rows = whole.shape.rows, .first_row = rows.begin};
  return scan_from(std::move(parts));
}

std::unique_ptr<Scan> open_growing_scan(const std::filesystem::path& scan, const Value& parameters,
                                        std::optional<Range> continuous_scan_subset) {
  LoaderOptions options = options_with_subset(parameters, continuous_scan_subset);
  options.is_growing = true;
  if (options.even_angles) options.even_angles->is_growing = true;
  const WritersAllowed allowed;
  ScanParts parts = open_parts(scan, options);
  parts.stamps = {};
  return scan_from(std::move(parts));
}

bool holds_volume(const std::filesystem::path& path) {
  if (format_of(path, "volume") != ScanFormat::tiff) return holds_volume(*open_hierarchy(path));
  std::vector<std::string> files = list_folder(path).projections;
  files.resize(std::min<std::size_t>(files.size(), 1));
  std::vector<std::string> ignored;
  return !files.empty() && !marks_of_slices(read_image_pages(path, files, ignored)->imagej_text).is_null();
}

Inspection inspect_scan(const ScanInput& scan, const Value& parameters) {
  ScanParts parts = open_parts(scan, parse_loader_options(parameters));
  ScanDescription description = std::move(parts.description);
  return {std::move(description), scan_from(std::move(parts))};
}

std::vector<FrameCandidate> list_3d_arrays(const std::filesystem::path& scan) {
  if (format_of(scan, "scan") == ScanFormat::tiff) return {};
  return frame_candidates(*open_hierarchy(scan));
}

}  // namespace sinoflow::loaders
