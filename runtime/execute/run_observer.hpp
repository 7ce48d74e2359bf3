#pragma once

#include <string>
#include <vector>

#include "runtime/core/budget.hpp"
#include "runtime/execute/time_account.hpp"
#include "runtime/host/usage.hpp"
#include "runtime/plan/plan.hpp"

namespace sinoflow::inline runtime {

/// What was measured of one section.
struct SectionRecord {
  std::size_t blocks = 0;
  double seconds = 0;
  /// All of those, as the compute thread has spent them.
  SecondsByActivity spent;
  /// For which the device's kernels ran, and the two I/O threads worked. They overlap the compute thread.
  double device_seconds = 0;
  double reading_seconds = 0;
  double writing_seconds = 0;
  Bytes peak_leased = 0;
  /// Without the preparation of the darks and flats, which the first `peak_leased` includes.
  BytesByOwner owner_peaks;
  Bytes peak_leased_on_device = 0;
  Bytes spilled = 0;
  /// Of the whole process.
  Traffic traffic;

  /// What was at work for the longest, and so has set the pace.
  Activity limit() const {
    SecondsByActivity busy = spent;
    busy[Activity::reading] = std::max(reading_seconds, spent[Activity::reading]);
    busy[Activity::writing] = std::max(writing_seconds, spent[Activity::writing]);
    busy[Activity::device] = std::max(device_seconds, spent[Activity::device]);
    return std::ranges::max(all_activities, {}, [&](Activity activity) { return busy[activity]; });
  }
};

/// What a run has done so far. It holds after a failure too.
struct RunRecord {
  /// Those that have ended.
  std::vector<SectionRecord> sections;
  /// For each step, the time for which it held up the pass, or the device.
  std::vector<double> step_seconds;
  std::vector<bool> ran_on_device;
  SideOutputs side_outputs;
  /// Over all sections: the slices that this rank has made, and those that no rank had to compute again.
  std::size_t slices = 0;
  std::size_t resumed_slices = 0;

  double seconds_outside_sections(double total) const {
    for (const SectionRecord& section : sections) total -= section.seconds;
    return std::max(total, 0.0);
  }
};

/// The time for one batch of one method, or for one block of an I/O thread.
struct Timing {
  /// `overhead` is the converting and cleaning that a method's data need, where that is a stage apart from
  /// it.
  enum class Kind : std::uint8_t { read, method, overhead, write };

  Kind kind;
  Range slices;
  double seconds;
  /// Of a method or its overhead.
  std::size_t step = 0;
};

/// Receives the events of a run, always on the thread that started it.
class RunObserver {
 public:
  virtual ~RunObserver() = default;

  virtual void section_started(std::size_t /*section*/) {}
  /// In its place, where an earlier attempt has left nothing to compute.
  virtual void section_skipped(std::size_t /*section*/) {}
  /// Of all ranks together, estimated from this rank's share.
  virtual void progress(std::size_t /*slices_done*/, std::size_t /*slices*/) {}
  virtual void section_ended(std::size_t /*section*/, const SectionRecord& /*record*/) {}
  virtual void published(const Step& /*step*/, const std::string& /*side_output*/, const Value& /*value*/) {}
  virtual void illustrated(const Step& /*step*/, const Curve& /*curve*/) {}
  /// The same warning may come more than once: a probe and a pass each start their own methods.
  virtual void warn(const std::string& /*message*/) {}

  /// Unlike the others, this comes on the I/O threads too.
  virtual void timed(const Timing& /*timing*/) {}

  /// Called between tasks, on any thread. True ends the run with Interrupted.
  virtual bool wants_to_stop() const { return false; }
};

}  // namespace sinoflow::inline runtime
