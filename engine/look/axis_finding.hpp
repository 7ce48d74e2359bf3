#pragma once

#include <filesystem>

#include "methods/centre/survey/survey.hpp"
#include "runtime/core/value.hpp"

namespace sinoflow::engine {

/// All that `centre` has to say.
struct AxisFinding {
  /// Its rows and columns are the detector's own.
  methods::Survey survey;
  /// The side of a slice that shows all that an offset full turn sees.
  std::optional<std::size_t> size;
  /// Empty where none was drawn.
  std::filesystem::path sheet;
  std::size_t sheet_row = 0;
  std::vector<double> sheet_centres;
  std::vector<std::string> warnings;
};

std::string_view name_of(methods::AxisLine::Confidence confidence);
/// Null for nothing.
Value to_decimals(std::optional<double> value, int decimals);
/// Those that the axis goes through. None without an axis.
std::vector<methods::RowAxis> accepted_rows(const methods::Survey& survey);

Value finding_as_value(const AxisFinding& finding);
/// Without a newline at its end.
std::string finding_as_text(const AxisFinding& finding);

}  // namespace sinoflow::engine
