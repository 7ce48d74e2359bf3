#pragma once

#include <functional>

#include "engine/job/observer.hpp"
#include "engine/job/prepared_job.hpp"
#include "engine/run/rank_results.hpp"
#include "runtime/plan/trace.hpp"

namespace sinoflow::engine {

/// A run whose results are wanted without a run folder. It has a hidden one until they are moved out.
class HiddenRun {
 public:
  using Places = std::function<std::filesystem::path(const std::string& result)>;

  /// Refuses places that the results cannot take, and with `may_replace` off, any that is taken.
  HiddenRun(const Request& request, PreparedJob job, std::filesystem::path folder, const Places& place_of,
            bool may_replace);

  /// With the request's `resume`, it goes on from what the folder has. The scan is closed afterwards.
  Outcome run(Communicator& communicator, Observer& observer, const std::stop_token& stop);

  /// Whether all their places are taken.
  bool has_results() const;

  /// After a run without a fault, on one rank. It removes the folder.
  void publish() const;
  void discard() const;
  /// After a failure. What has gone to a bucket stays there, so its receipts are kept for --resume.
  void abandon() const {
    if (!results_.empty()) discard();
  }

 private:
  struct Result {
    std::string name;
    std::filesystem::path place;
    /// Null for a saved result.
    std::shared_ptr<const Method> exporter;
  };

  static bool is_folder_result(const Result& result);
  static std::vector<std::filesystem::path> files_to_keep(const Result& result);

  Request request_;
  PreparedJob job_;
  std::filesystem::path folder_;
  std::vector<Result> results_;
};

}  // namespace sinoflow::engine
