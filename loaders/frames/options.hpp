#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/core/geometry.hpp"
#include "runtime/core/value.hpp"

namespace sinoflow::loaders {

/// One end of a range, before the length of its axis is known.
struct Bound {
  enum class Anchor : std::uint8_t { index, begin, mid, end };

  Anchor anchor = Anchor::begin;
  std::size_t index = 0;
  std::int64_t offset = 0;
};

struct AxisPreview {
  /// For messages: where it was said, and its name in quotes.
  std::string subject;
  /// The few slices round the middle, in place of `start` and `stop`.
  bool middle = false;
  Bound start{Bound::Anchor::begin};
  Bound stop{Bound::Anchor::end};

  bool is_whole() const {
    return !middle && start.anchor == Bound::Anchor::begin && start.offset == 0 &&
           stop.anchor == Bound::Anchor::end && stop.offset == 0;
  }
};

struct EvenAngles {
  /// In degrees. Both are included.
  double start = 0;
  double stop = 0;
  std::size_t count = 0;
  Location where;
  /// Only the first projections may be there yet.
  bool is_growing = false;
};

/// Where the darks, or the flats, come from.
struct ReferenceOptions {
  enum class Origin : std::uint8_t { scan, named, none };

  /// "dark" or "flat".
  std::string noun;
  Origin origin = Origin::scan;
  /// For a named origin. Where the first two are absent, they are the scan's own.
  std::optional<std::string> file;
  std::optional<std::string> data_path;
  std::optional<std::string> key_path;
  /// Where `file` was a pattern: all that match it, of which `file` is now the first.
  std::vector<std::string> matches;
  /// Stored frames to leave out.
  std::vector<Range> ignored;
};

/// The parameters of `standard_tomo`. A path that is absent is found automatically.
struct LoaderOptions {
  std::optional<std::string> data_path;
  /// False where all frames are said to be projections.
  bool keyed = true;
  std::optional<std::string> key_path;
  std::optional<std::string> angle_path;
  std::optional<EvenAngles> even_angles;
  /// Text, for `read_angles_file`.
  std::optional<std::string> angles_file;
  Value angles_column;
  ReferenceOptions darks{"dark"};
  ReferenceOptions flats{"flat"};
  AxisPreview frames;
  AxisPreview rows;
  AxisPreview columns;
  /// Of the projections within `frames`, every so many are loaded, but for those stored frames.
  std::size_t projection_step = 1;
  std::vector<Range> ignored_projections;
  std::size_t binning = 1;
  /// Where these are absent, the scan tells.
  std::optional<bool> line_integrals;
  std::optional<bool> sinograms;
  /// The scan is still being written: the frames that are whole so far stand for all.
  bool is_growing = false;

  /// Of "flips", "pixel_mask", "count_time", "ring_current" and "translations", what the file records
  /// wrongly.
  std::vector<std::string> ignored_records;
};

/// Each parameter that has an effect, with its default.
Value::Map loader_defaults();

/// Whether HTTomo's loader has no such parameter, or its templates leave it out.
bool is_seldom_given(const std::string& parameter);

/// Refuses whatever can be seen to be wrong without the scan.
LoaderOptions parse_loader_options(const Value& parameters);

}  // namespace sinoflow::loaders
