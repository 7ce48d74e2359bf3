#pragma once

#include "engine/job/fault.hpp"
#include "engine/volumes/overlap_search.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/core/scan.hpp"

namespace sinoflow::engine {

/// How a volume fits the one before it.
struct Joint {
  std::ptrdiff_t offset = 0;
  PlaneShift shift;
  LevelMatch levels;
  /// Where the offset was found and not only recorded.
  std::optional<double> correlation;
};

struct NamedVolume {
  std::string name;
  std::shared_ptr<const Scan> scan;

  const Volume& volume() const { return scan->layout().volume; }
};

/// Where a volume starts by what it records, in slices. A stage that rises brings lower parts of the sample
/// into view, which have higher rows; a `sense` of -1 is for one whose motor counts the other way.
double recorded_start(const Volume& volume, double sense);

/// Reads as little of two volumes as it takes to join them.
class JointFinder {
 public:
  /// What it leases for any two of `volumes`.
  static Bytes leased_bytes(std::span<const NamedVolume> volumes, const IoLimits& limits);

  JointFinder(const NamedVolume& first, const NamedVolume& second, MemoryBudget& budget, Workers& workers,
              const StopRequest& stop);

  /// `is_recorded` where their heights or first rows say roughly how they lie. Throws Error where nothing
  /// fits.
  Joint find(bool is_recorded, std::vector<std::string>& warnings);

 private:
  struct Side {
    Side(const NamedVolume& its_volume, MemoryBudget& budget);

    const NamedVolume& named;
    Buffer slice;
    Buffer memory;
    CoarseVolume coarse;
    std::vector<bool> is_reduced;
    PlaneShift shift;
  };

  void reduce(Side& side, Range slices);
  std::optional<OverlapMatch> search(OffsetRange range);
  /// Each returns whether the second volume's sideways shift has changed.
  bool align_sideways(std::ptrdiff_t offset);
  bool shift_second(PlaneShift shift);
  std::optional<Joint> fit(OffsetRange range);
  Joint joint_at(std::ptrdiff_t offset, std::optional<double> correlation);
  Joint recorded_joint(std::ptrdiff_t offset, std::vector<std::string>& warnings);
  [[noreturn]] void refuse(const std::string& cause) const;

  MemoryBudget& budget_;
  Workers& workers_;
  const StopRequest& stop_;
  Side first_;
  Side second_;
};

}  // namespace sinoflow::engine
