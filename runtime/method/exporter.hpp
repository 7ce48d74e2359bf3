#pragma once

#include <filesystem>
#include <memory>

#include "runtime/core/scan.hpp"
#include "runtime/method/method.hpp"

namespace sinoflow {

/// What an exporter will write, known while planning.
struct Export {
  /// Of the file or folder, within the run folder.
  std::string name;
  /// An upper bound.
  Bytes disk = 0;
  Staging staging;
};

/// A step that writes the data to files and passes it on. Its needs say that it observes.
class Exporter : public Method {
 public:
  /// After `plan`.
  virtual Export describe() const = 0;

  /// The budget and the workers outlive the sink.
  virtual std::unique_ptr<Sink> open(const std::filesystem::path& run_folder, MemoryBudget& budget,
                                     Workers& workers) const = 0;
};

}  // namespace sinoflow
