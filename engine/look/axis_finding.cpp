#include "engine/look/axis_finding.hpp"

#include <fmt/format.h>

#include <cmath>

namespace sinoflow::engine {
namespace {

constexpr int finding_format_version = 1;

using methods::AxisLine;
using methods::RowAxis;

Value::Map reconstruct_parameters(const AxisFinding& finding) {
  Value::Map parameters{{"center", to_decimals(finding.survey.line.centre, 2)}};
  if (finding.survey.line.is_tilted) parameters.push_back({"tilt", to_decimals(finding.survey.line.tilt, 3)});
  if (finding.size) parameters.push_back({"size", *finding.size});
  return parameters;
}

std::string turn_in_words(const AxisFinding& finding) {
  if (finding.survey.turn != methods::Turn::Kind::full)
    return finding.survey.turn == methods::Turn::Kind::half
               ? (finding.survey.span > 200 ? "More than half a turn" : "Half a turn")
               : "Less than half a turn";
  if (!finding.size) return "A full turn";
  const bool is_left = 2 * finding.survey.line.centre < static_cast<double>(finding.survey.scan.columns);
  return fmt::format("A full turn, with the axis offset to the {}", is_left ? "left" : "right");
}

std::string rows_as_text(const AxisFinding& finding) {
  const std::vector<RowAxis> counting = accepted_rows(finding.survey);
  std::string text;
  for (const RowAxis& axis : finding.survey.rows) {
    if (!finding.survey.line.is_found() || !axis.rejection.empty()) {
      text += fmt::format("\n          row {:>5}: {}", axis.row,
                          axis.rejection.empty() ? "too few other rows bear it out" : axis.rejection);
      continue;
    }
    const char* const place = axis.row == counting[(counting.size() - 1) / 2].row && counting.size() != 2
                                  ? "middle"
                              : axis.row == counting.front().row ? "top"
                              : axis.row == counting.back().row  ? "bottom"
                                                                 : "";
    text += fmt::format("\n  {:<8}row {:>5}: {:.2f}", place, axis.row, axis.column.value);
  }
  return text;
}

}  // namespace

Value to_decimals(std::optional<double> value, int decimals) {
  const double scale = std::pow(10.0, decimals);
  return value ? Value(std::round(*value * scale) / scale + 0.0) : Value();
}

std::vector<RowAxis> accepted_rows(const methods::Survey& survey) {
  std::vector<RowAxis> rows = survey.rows;
  std::erase_if(rows,
                [&](const RowAxis& axis) { return !survey.line.is_found() || !axis.rejection.empty(); });
  return rows;
}

std::string_view name_of(AxisLine::Confidence confidence) {
  using enum AxisLine::Confidence;
  return confidence == sure ? "sure" : confidence == likely ? "likely" : "unsure";
}

Value finding_as_value(const AxisFinding& finding) {
  const AxisLine& line = finding.survey.line;
  const std::vector<RowAxis> counting = accepted_rows(finding.survey);
  const auto if_found = [&](const Value& value) { return finding.survey.line.is_found() ? value : Value(); };
  const auto place = [&](std::size_t index) {
    if (counting.empty()) return Value();
    return Value(
        Value::Map{{"row", counting[index].row}, {"centre", to_decimals(counting[index].column.value, 2)}});
  };
  Value::List rows;
  for (const RowAxis& axis : finding.survey.rows) {
    rows.emplace_back(
        Value::Map{{"row", axis.row},
                   {"centre", axis.rejection.empty() ? to_decimals(axis.column.value, 2) : Value()},
                   {"correlation", to_decimals(axis.correlation, 3)},
                   {"doubt", axis.rejection.empty() ? Value() : Value(axis.rejection)}});
  }
  Value::List centres;
  for (const double centre : finding.sheet_centres) centres.push_back(to_decimals(centre, 2));
  Value sheet;
  if (!finding.sheet.empty())
    sheet = Value::Map{{"file", finding.sheet.string()}, {"row", finding.sheet_row}, {"centres", centres}};
  const Value sample =
      Value::Map{{"start", finding.survey.sample.begin}, {"stop", finding.survey.sample.end}};
  return Value::Map{
      {"format_version", finding_format_version},
      {"confidence", std::string(name_of(line.confidence))},
      {"reason", finding.survey.line.is_found() ? Value() : Value(finding.survey.doubt)},
      {"centre", if_found(to_decimals(line.centre, 2))},
      {"uncertainty", if_found(to_decimals(line.uncertainty, 2))},
      {"tilt_degrees", if_found(to_decimals(line.tilt, 3))},
      {"tilt_uncertainty_degrees", line.tilt ? if_found(to_decimals(line.tilt_uncertainty, 3)) : Value()},
      {"top", place(0)},
      {"middle", place((counting.size() - 1) / 2)},
      {"bottom", place(counting.size() - 1)},
      {"turn", finding.survey.turn == methods::Turn::Kind::full   ? "full"
               : finding.survey.turn == methods::Turn::Kind::half ? "half"
                                                                  : "partial"},
      {"offset_axis", if_found(finding.size.has_value())},
      {"sample_rows", finding.survey.sample.empty() ? Value() : sample},
      {"rows", rows},
      {"reconstruct", if_found(reconstruct_parameters(finding))},
      {"sheet", sheet},
      {"warnings", Value::List(finding.warnings.begin(), finding.warnings.end())}};
}

std::string finding_as_text(const AxisFinding& finding) {
  const AxisLine& line = finding.survey.line;
  std::string text = turn_in_words(finding) + ".";
  if (!finding.survey.sample.empty()) {
    text += fmt::format(" The sample is in rows {} to {} of {}.", finding.survey.sample.begin,
                        finding.survey.sample.end - 1, finding.survey.scan.rows);
  }
  text += rows_as_text(finding);
  if (!finding.survey.line.is_found())
    return text + fmt::format("\nCentre: unsure, since {}.", finding.survey.doubt);

  text +=
      fmt::format("\nCentre: {:.2f} +/- {:.2f}{} ({}: {} of {} rows agree)", line.centre, line.uncertainty,
                  line.is_tilted ? fmt::format(" in row {}", finding.survey.scan.rows / 2) : "",
                  name_of(line.confidence), accepted_rows(finding.survey).size(), finding.survey.rows.size());
  text += line.tilt ? fmt::format("\nTilt:   {:.3f} +/- {:.3f} degrees{}", *line.tilt, line.tilt_uncertainty,
                                  line.is_tilted ? "" : ", too slight to correct")
                    : "\nTilt:   unknown, since the rows lie too close together";
  text += "\nThe built-in pipelines find this by themselves. To give it to 'run' and 'preview'";
  text += finding.survey.span > 300 ? " with 'standard' ('full-turn' counts other columns):" : ":";
  for (const Value::Entry& parameter : reconstruct_parameters(finding))
    text += fmt::format(" --set reconstruct.{}={}", parameter.key, parameter.value.to_yaml());
  return text;
}

}  // namespace sinoflow::engine
