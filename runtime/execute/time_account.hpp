#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "runtime/core/stopwatch.hpp"

namespace sinoflow::inline runtime {

/// What the compute thread does, or waits for.
enum class Activity : std::uint8_t {
  /// The darks and flats, buffers, tables and files, and what the methods do before and after their slices.
  preparing,
  computing,
  reading,
  /// With the sync at a section's end.
  writing,
  device,
  ranks,
};

inline constexpr std::array all_activities{Activity::preparing, Activity::computing, Activity::reading,
                                           Activity::writing,   Activity::device,    Activity::ranks};

class SecondsByActivity {
 public:
  double& operator[](Activity activity) { return seconds_.at(static_cast<std::size_t>(activity)); }
  double operator[](Activity activity) const { return seconds_.at(static_cast<std::size_t>(activity)); }

 private:
  std::array<double, all_activities.size()> seconds_{};
};

/// Gives each moment of one thread to exactly one activity.
class TimeAccount {
 public:
  /// The time for which it lives goes to `activity`, less that of those within it.
  class Entry {
   public:
    Entry(TimeAccount& account, Activity activity) : account_(account), outer_(account.change_to(activity)) {}
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() { account_.change_to(outer_); }

   private:
    TimeAccount& account_;
    Activity outer_;
  };

  /// Up to so much of the present activity's time since its last change was really due to `cause`.
  void shift(double seconds, Activity cause) {
    seconds = std::min(seconds, watch_.seconds());
    seconds_[current_] -= seconds;
    seconds_[cause] += seconds;
  }

  /// All since the last call.
  SecondsByActivity take() {
    change_to(current_);
    return std::exchange(seconds_, {});
  }

 private:
  Activity change_to(Activity next) {
    seconds_[current_] += watch_.lap();
    return std::exchange(current_, next);
  }

  Stopwatch watch_;
  Activity current_ = Activity::preparing;
  SecondsByActivity seconds_;
};

}  // namespace sinoflow::inline runtime
