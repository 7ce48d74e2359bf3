#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "loaders/frames/description.hpp"
#include "loaders/memory/scan_arrays.hpp"
#include "runtime/core/scan.hpp"
#include "runtime/core/value.hpp"

// The loader step, `standard_tomo`.

namespace sinoflow::loaders {

/// A file or a folder, or arrays in memory.
using ScanInput = std::variant<std::filesystem::path, ScanArrays>;

/// Checks the step's parameters (a map, or null) without any file, and returns them with the defaults filled
/// in.
Value check_loader(const Value& parameters);

/// Reads and checks the metadata of a scan or a saved volume, and no pixels but those of `judge_values`. A
/// subset given here overrides that of the parameters.
std::unique_ptr<Scan> open_scan(const ScanInput& scan, const Value& parameters,
                                std::optional<Range> continuous_scan_subset);

/// The same scan again, but only some `rows` of its volume `whole`.
std::unique_ptr<Scan> open_excerpt(const ScanInput& scan, const Value& parameters,
                                   std::optional<Range> continuous_scan_subset, const Volume& whole,
                                   Range rows);

/// The frames so far of a scan that is being written, from one moment. Until they make a scan, it throws
/// Error.
std::unique_ptr<Scan> open_growing_scan(const std::filesystem::path& scan, const Value& parameters,
                                        std::optional<Range> continuous_scan_subset);

/// Whether it is a saved reconstruction, and no scan.
bool holds_volume(const std::filesystem::path& path);

struct Inspection {
  ScanDescription description;
  std::unique_ptr<Scan> scan;
};

/// Opens the scan as a run would, and tells what was found.
Inspection inspect_scan(const ScanInput& scan, const Value& parameters);

/// For a file or store that follows no convention. TIFF has none.
std::vector<FrameCandidate> list_3d_arrays(const std::filesystem::path& scan);

}  // namespace sinoflow::loaders
