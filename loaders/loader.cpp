#include "loaders/loader.hpp"

#include <algorithm>

#include "formats/hdf5/file.hpp"
#include "loaders/frames/scan_format.hpp"
#include "loaders/images/tiff_scan.hpp"
#include "loaders/memory/memory_scan.hpp"
#include "loaders/nexus/conventions.hpp"
#include "loaders/nexus/hierarchy_scan.hpp"
#include "loaders/nexus/open_hierarchy.hpp"
#include "loaders/nexus/references.hpp"

namespace sinoflow::loaders {
namespace {

/// The TIFF loader reads only TIFF, so darks and flats in other formats are added afterwards.
ScanParts open_tiff_with_any_references(const std::filesystem::path& scan, LoaderOptions options) {
  std::vector<ReferenceOptions> foreign;
  for (ReferenceOptions* references : {&options.darks, &options.flats}) {
    if (references->origin != ReferenceOptions::Origin::named || !references->file ||
        format_of(*references->file, references->noun + "s") == ScanFormat::tiff) {
      continue;
    }
    foreign.push_back(*references);
    references->origin = ReferenceOptions::Origin::none;
  }
  ScanParts parts = open_tiff_scan(scan, options);
  const Shape stored{parts.description.shape[0], parts.description.shape[1], parts.description.shape[2]};
  for (const ReferenceOptions& references : foreign)
    ReferenceFinder(parts, options, references, stored).take_file(std::nullopt);
  return parts;
}

ScanParts open_parts(const ScanInput& input, const LoaderOptions& options) {
  if (const auto* const arrays = std::get_if<ScanArrays>(&input)) return open_memory_scan(*arrays, options);
  const auto& scan = std::get<std::filesystem::path>(input);
  const InputRecording recording;
  ScanParts parts = format_of(scan, "scan") == ScanFormat::tiff ? open_tiff_with_any_references(scan, options)
                                                                : open_hierarchy_scan(scan, options);
  hdf5::release_closed_files();
  parts.stamps = InputStamps(recording.files());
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
  // These correct one faulty scan, so they are written out only where they were given.
  std::erase_if(filled, [](const Value::Entry& entry) { return entry.key.starts_with("ignore_"); });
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
  options.rows = preview_of({whole.origin.row + rows.begin, whole.origin.row + rows.end}, "the sweep");
  ScanParts parts = open_parts(scan, options);
  parts.excerpt = {.rows = whole.shape.rows, .first_row = rows.begin};
  return scan_from(std::move(parts));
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
