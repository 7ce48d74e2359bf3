#pragma once

#include <array>

#include "runtime/execute/time_account.hpp"

namespace sinoflow::engine {

struct ActivityNames {
  /// In report.json.
  const char* key;
  /// Of a row of times.
  const char* row;
  /// It follows "limited by".
  const char* limit;
};

inline ActivityNames names_of(Activity activity) {
  constexpr std::array<ActivityNames, all_activities.size()> names{{
      {"preparing", "Preparing and finishing", "its preparation"},
      {"computing", "Computing", "computing"},
      {"reading", "Waiting for input", "reading"},
      {"writing", "Waiting for output", "writing"},
      {"device", "Waiting for the GPU", "the GPU"},
      {"ranks", "Waiting for other ranks", "other ranks"},
  }};
  return names.at(static_cast<std::size_t>(activity));
}

}  // namespace sinoflow::engine
