#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/core/budget.hpp"
#include "runtime/core/io_pool.hpp"
#include "runtime/core/streams.hpp"
#include "runtime/core/volume.hpp"
#include "runtime/core/workers.hpp"

namespace sinoflow::inline runtime {

/// The most that a reader or writer leases besides the blocks that it is handed, in whole pages.
struct Staging {
  Bytes shared = 0;
  Bytes per_worker = 0;
  Bytes per_waiting = 0;

  /// For as many tasks as `IoLimits::lanes_for(cost)` says.
  static Staging for_each_task(Bytes cost) {
    return {0, cost, std::min(cost, IoLimits::staging_per_request)};
  }

  Bytes total(const IoLimits& limits) const {
    return shared + limits.cores * per_worker + limits.waiting * per_waiting;
  }
  /// Enough for either.
  Staging or_else(const Staging& other) const {
    return {std::max(shared, other.shared), std::max(per_worker, other.per_worker),
            std::max(per_waiting, other.per_waiting)};
  }
  Staging operator+(const Staging& more) const {
    return {shared + more.shared, per_worker + more.per_worker, per_waiting + more.per_waiting};
  }
};

/// How well a scan's file can be read in one pattern.
struct Access {
  /// False where each block would decode most of the file again, as for sinograms from compressed frames.
  /// It is true for at least one pattern. Reading gives the right values either way.
  bool efficient = true;
  /// Slices that are decoded together, so that blocks of a multiple of this waste nothing.
  std::size_t granule = 1;
  /// True where a block is gathered from one short request in each frame, so that thicker blocks read faster.
  bool scattered = false;
};

/// All that the planner needs to know of a scan.
struct ScanLayout {
  /// The projections after the preview, as uint16 or float32.
  Volume volume;
  PerPattern<Access> access;
  /// Of the source that `Scan::open` gives.
  Staging reading;
  /// Of `Scan::average_references`, for means.
  Staging averaging;
  /// The least for medians, which go faster with whatever else the budget has free.
  Staging taking_medians;
  /// The darks and the flats together.
  std::size_t reference_frames = 0;
  /// As `References::moments`.
  std::vector<float> moments;
  /// As `References::gains`.
  std::vector<float> gains;
  /// Why there are none, where the recorded exposures vary but cannot be used.
  std::string exposure_fault;
  /// What the file records and the loader has applied, such as "flips". The exposures are for a step to
  /// apply.
  std::vector<std::string> corrections;
  /// How the loader has understood its parameters, for the plan to say. A line each.
  std::vector<std::string> notes;
  /// What the scan object holds from start to end outside the budget, such as its tables of frames.
  Bytes metadata = 0;
  /// It comes from `Scan::part`, so its views and rows have other numbers than the user's.
  bool is_part = false;
};

/// An opened scan. Opening reads and checks the metadata, and no pixels.
class Scan {
 public:
  virtual ~Scan() = default;

  virtual const ScanLayout& layout() const = 0;

  /// The guesses that opening made, a line each.
  virtual const std::vector<std::string>& warnings() const = 0;

  /// The projections. The scan, the budget and the workers outlive the source.
  virtual std::unique_ptr<Source> open(MemoryBudget& budget, Workers& workers) const = 0;

  /// Fills images of rows x columns: one for the darks, and one or more for the flats. Where there are none,
  /// they are 0 and 1.
  virtual void average_references(Averaging averaging, std::span<float> dark, std::span<float> flats,
                                  MemoryBudget& budget, Workers& workers) const = 0;

  /// Only some `rows` of some `views`, with their darks and flats, for a look at them. Both lists ascend.
  /// This scan outlives the result, which is null where it cannot be read so.
  virtual std::unique_ptr<Scan> part(const std::vector<std::size_t>& /*views*/,
                                     const std::vector<std::size_t>& /*rows*/) const {
    return nullptr;
  }

  /// A run of its projections, with all else as it is. The same holds as for `part`.
  virtual std::unique_ptr<Scan> run_of(Range /*views*/) const { return nullptr; }

  /// Of compressed frames: for each projection, a number that changes where it is stored anew. Else empty.
  virtual std::span<const std::uint64_t> frame_stamps() const { return {}; }

  /// Refuses what was read so far, if the scan has changed since it was opened.
  virtual void require_unchanged() const {}
};

}  // namespace sinoflow::inline runtime
