#pragma once

#include <fstream>
#include <mutex>
#include <optional>

#include "engine/job/request.hpp"
#include "formats/storage/temporary_file.hpp"
#include "runtime/execute/run_observer.hpp"

namespace sinoflow::engine {

/// The timings that `--monitor` asks for.
class Monitor {
 public:
  /// Throws Error where their place cannot be written.
  Monitor(const Request& options, const Plan& plan, const std::filesystem::path& run_folder);

  /// Any thread may call it.
  void add(std::size_t section, const Timing& timing);
  /// Writes the summary, and then the rows.
  void write(const RunRecord& record, double seconds);

 private:
  std::string summary(const RunRecord& record, double seconds) const;

  Request options_;
  const Plan& plan_;
  std::ofstream output_;
  /// The rows wait on the disk: there may be millions.
  std::optional<TemporaryFile> rows_file_;
  std::fstream rows_;
  std::mutex mutex_;
};

}  // namespace sinoflow::engine
