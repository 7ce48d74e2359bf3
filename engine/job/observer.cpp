#include "engine/job/observer.hpp"

#include "runtime/core/wording.hpp"

namespace sinoflow::engine {

Observer& silent_observer() {
  static Observer silent;
  return silent;
}

RunReporter::RunReporter(Observer& observer, StopRequest stop, std::string_view unit)
    : observer_(observer), stop_(std::move(stop)), unit_(unit) {}

void RunReporter::progress(std::size_t done, std::size_t total) {
  constexpr double seconds_between_lines = 30;
  if (total == 0) return;
  if (done == 0) since_pass_ = since_line_ = {};
  const Progress now{done, total, since_pass_.seconds(), unit_,
                     since_line_.seconds() >= seconds_between_lines};
  if (now.is_for_log) since_line_ = {};
  log_progress(now);
  observer_.progress(now);
}

void RunReporter::warn(const std::string& message) {
  if (!add_once(warnings_, message)) return;
  observer_.warn(message);
  log_warning(message);
}

}  // namespace sinoflow::engine
