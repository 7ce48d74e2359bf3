#pragma once

#include <optional>
#include <span>
#include <string>

#include "engine/batch/scan_list.hpp"
#include "runtime/core/bytes.hpp"

namespace sinoflow::engine {

enum class ScanStatus : std::uint8_t { waiting, running, completed, skipped, failed, interrupted };

/// What has become of one scan of a batch.
struct ScanRow {
  ListedScan scan;
  ScanStatus status = ScanStatus::waiting;
  std::optional<double> centre;
  std::optional<double> seconds;
  std::optional<Bytes> peak;
  std::size_t warnings = 0;
  std::string error;
};

std::string rows_as_csv(std::span<const ScanRow> rows);
/// For a terminal, with the first line of each error, or else the number of warnings.
std::string rows_as_table(std::span<const ScanRow> rows);

/// With a question mark for each character that would steer a terminal.
std::string printable(std::string text);

}  // namespace sinoflow::engine
