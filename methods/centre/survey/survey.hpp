// The one axis finder. It reads a few rows of about 200 views, whatever the size of the scan.
#pragma once

#include <string>

#include "methods/centre/survey/band_analysis.hpp"
#include "methods/centre/turn.hpp"
#include "runtime/core/budget.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/volume.hpp"

namespace sinoflow::methods {

inline constexpr std::size_t least_survey_columns = 16;

struct SurveyOptions {
  /// In degrees. It is then not looked for.
  std::optional<double> tilt;
  /// A row that is to be among those measured.
  std::optional<std::size_t> row;
  /// The least rows on either side that each is averaged with.
  std::size_t radius = 0;
  ColumnRange preferred;
  /// The data are the logarithm of a transmission, and not line integrals in some other unit.
  bool are_attenuations = true;
  bool checks_angles = true;
  /// The centre is rounded to a multiple of this.
  double step = 0.01;
};

/// What a survey has found.
struct Survey {
  Shape scan;
  Turn::Kind turn = Turn::Kind::partial;
  /// In degrees.
  double span = 0;
  /// The rows that hold a sample, as far as they were looked at. It is empty where none does.
  Range sample;
  /// Of those, the nearest to the middle.
  std::size_t telling_row = 0;
  /// Ascending.
  std::vector<RowAxis> rows;
  AxisLine line;
  std::vector<Curve::Point> curve;
  /// As in `BandAnalysis`.
  std::optional<double> air;
  double brightest = 0;
  /// Why no axis was found, or why it is not sure.
  std::string doubt;
  /// What is wrong with the scan, whatever its axis.
  std::optional<Error> fault;
};

/// Hands each of `bands.rows_to_read()` of those views to `bands.add`.
using BandReader = FunctionRef<void(const std::vector<std::size_t>& views, const Bands& bands)>;

/// The most views that it reads at once, ascending.
std::vector<std::size_t> surveyed_views(const Volume& scan);
/// What it leases.
Bytes survey_bytes(const Volume& scan);

Survey survey_scan(const Volume& scan, const SurveyOptions& options, MemoryBudget& budget, BandReader read);

}  // namespace sinoflow::methods
