#pragma once

#include <filesystem>
#include <list>

#include "formats/storage/temporary_file.hpp"
#include "runtime/core/scan.hpp"

namespace sinoflow::engine {

/// Averaged darks and flats, for several runs on scans that share them. They wait in files, outside the
/// budget.
class KeptReferences {
 public:
  explicit KeptReferences(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// The same scan, but only the first run averages its darks and flats. This object outlives the result.
  std::shared_ptr<const Scan> serve(std::shared_ptr<const Scan> scan);

 private:
  class Served;

  std::filesystem::path folder_;
  std::list<std::pair<Averaging, TemporaryFile>> files_;
};

}  // namespace sinoflow::engine
