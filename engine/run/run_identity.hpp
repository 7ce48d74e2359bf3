#pragma once

#include "engine/job/job.hpp"

namespace sinoflow::engine {

/// What decides the bits of a run's results. Slices that differ in any of these must not be mixed.
struct RunIdentity {
  /// Of the names, sizes and times of change of its files.
  std::string scan;
  /// Of the steps, and of the flags that change what is written.
  std::string pipeline;
  /// In words. It is known once the run has a plan.
  std::string back_end;
  /// What the scan records and the run applies, such as flips.
  std::string corrections;

  Value as_value() const;
  /// Throws Error, which says what has changed since a run in `folder` stored that value.
  void require_unchanged(const Value& earlier, const std::filesystem::path& folder,
                         const Request& request) const;
};

std::string scan_fingerprint(const Job& job);
std::string pipeline_fingerprint(const Job& job);
std::string corrections_in(const Job& job);
std::string back_end_of(const Plan& plan, const DeviceChoice& device);

}  // namespace sinoflow::engine
