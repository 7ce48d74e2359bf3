#pragma once

#include <memory>
#include <vector>

#include "runtime/core/buffer.hpp"
#include "runtime/core/streams.hpp"
#include "runtime/distributed/communicator.hpp"
#include "runtime/plan/plan.hpp"

namespace sinoflow {

/// A store that lies spread over the ranks: each holds what it will read in the next section.
///
/// It fills in rounds. In each, every rank sends every other the part of one block that the other needs. So a
/// slice crosses the network once, and goes to a disk at most once.
class DistributedStore : public Store {
 public:
  /// `own` has this rank's part of the store of `section`, and is null where that is empty.
  DistributedStore(const Plan& plan, std::size_t section, std::unique_ptr<Store> own,
                   Communicator& communicator, MemoryBudget& budget);

  void write(const ConstBlock& block) override { run_round(block); }
  /// Goes on receiving what the others send, until all have finished.
  void finish() override;
  std::unique_ptr<Source> into_source() && override;

 private:
  /// False where no rank had anything left.
  bool run_round(const ConstBlock& block);
  /// Which of a writer's slices have something for `rank`.
  Range slices_for(std::size_t rank, Range slices) const;
  ConstBlock part_for(std::size_t rank, const ConstBlock& block) const;
  void keep(ConstBlock part);

  const std::vector<Share>& readers_;
  BandLayout layout_;
  std::unique_ptr<Store> own_;
  Communicator& communicator_;
  Buffer arrivals_;
};

}  // namespace sinoflow
