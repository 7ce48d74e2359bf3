#pragma once

#include "engine/job/job.hpp"

namespace sinoflow::engine {

/// What decides the bits of a run's results. Slices that differ in any of these must not be mixed.
struct RunIdentity {
  /// As `scan_fingerprint` gives it.
  std::string scan;
  /// Of the steps, and of the flags that change what is written.
  std::string pipeline;
  /// In words. It is known once the run has a plan.
  std::string back_end;
  /// What the scan records and the run applies, such as flips.
  std::string corrections;

  /// For a pipeline with methods that have been corrected since 0.1.0: the fingerprint that it had there, or
  /// "none".
  std::string pipeline_in_first_release;

  /// Before the survey, and without the scan and the back end.
  static RunIdentity of(const Job& job);

  Value as_value() const;
  /// Whether a run that stored that value was made with the methods of 0.1.0, which differ.
  bool corrects(const Value& earlier) const;
  /// Throws Error, which says what has changed since a run in `folder` stored that value.
  void require_unchanged(const Value& earlier, const std::filesystem::path& folder,
                         const Request& request) const;
};

std::string back_end_of(const Plan& plan, const DeviceChoice& device);

}  // namespace sinoflow::engine
