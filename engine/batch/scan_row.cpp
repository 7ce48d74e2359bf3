#include "engine/batch/scan_row.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/job/progress.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/host/sizes.hpp"

namespace sinoflow::engine {
namespace {

constexpr int batch_csv_version = 1;

const char* status_word(ScanStatus status) {
  constexpr std::array words{"waiting", "running", "completed", "skipped", "failed", "interrupted"};
  return words.at(static_cast<std::size_t>(status));
}

/// A spreadsheet takes some text for a formula, even in quotes, unless an apostrophe goes before it.
std::string csv_text(const std::string& text) {
  if (text.empty()) return text;
  std::string cell = text.find_first_of("=+-@' \t\r\n") == 0 ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

template <class Number>
std::string csv_number(const std::optional<Number>& number) {
  return number ? fmt::format("{}", *number) : "";
}

}  // namespace

std::string rows_as_csv(std::span<const ScanRow> rows) {
  std::string csv = "format_version,scan,folder,status,centre,seconds,peak_bytes,error\n";
  for (const ScanRow& row : rows) {
    csv += fmt::format("{},{},{},{},{},{},{},{}\n", batch_csv_version, csv_text(row.scan.path),
                       csv_text(row.scan.folder), status_word(row.status), csv_number(row.centre),
                       row.seconds ? fmt::format("{:.3f}", *row.seconds) : "", csv_number(row.peak),
                       csv_text(row.error));
  }
  return csv;
}

std::string rows_as_table(std::span<const ScanRow> rows) {
  std::size_t width = std::string_view("Folder").size();
  for (const ScanRow& row : rows) width = std::max(width, row.scan.folder.size());
  const auto line = [width](const std::string& folder, const char* status, const std::string& centre,
                            const std::string& time, const std::string& peak) {
    return fmt::format("{:<{}}  {:<11}{:>10}{:>13}{:>12}", printable(folder), width, status, centre, time,
                       peak);
  };
  std::string table = line("Folder", "Status", "Centre", "Time", "Peak");
  for (const ScanRow& row : rows) {
    table += "\n" + line(row.scan.folder, status_word(row.status),
                         row.centre ? fmt::format("{:.2f}", *row.centre) : "-",
                         row.seconds ? format_duration(*row.seconds) : "-",
                         row.peak ? format_size(*row.peak) : "-");
    if (!row.error.empty())
      table += "  " + printable(row.error.substr(0, row.error.find("\n  ")));
    else if (row.warnings > 0)
      table += "  " + counted(row.warnings, "warning");
  }
  return table;
}

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, '?');
  return text;
}

}  // namespace sinoflow::engine
