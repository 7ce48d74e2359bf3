#pragma once

#include <filesystem>

#include "engine/look/axis_line.hpp"
#include "methods/centre/turn.hpp"
#include "runtime/core/geometry.hpp"
#include "runtime/core/value.hpp"

namespace sinoflow::engine {

/// All that `centre` has to say.
struct AxisFinding {
  Shape scan;
  methods::Turn::Kind turn = methods::Turn::Kind::partial;
  /// The rows that hold a sample. It is empty where none does.
  Range sample;
  /// Ascending.
  std::vector<RowAxis> rows;
  AxisLine line;
  /// Why it is unsure.
  std::string reason;
  std::filesystem::path sheet;
  std::size_t sheet_row = 0;
  std::vector<double> sheet_centres;
  std::vector<std::string> warnings;

  bool has_axis() const { return line.confidence != AxisLine::Confidence::unsure; }
};

std::string_view name_of(AxisLine::Confidence confidence);

Value finding_as_value(const AxisFinding& finding);
/// Without a newline at its end.
std::string finding_as_text(const AxisFinding& finding);

}  // namespace sinoflow::engine
