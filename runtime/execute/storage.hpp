#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/execute/resumed_work.hpp"
#include "runtime/method/exporter.hpp"
#include "runtime/plan/band_layout.hpp"

namespace sinoflow::inline runtime {

/// A saved result, or what an exporter writes.
struct Product {
  /// Within the run folder.
  std::string name;
  Volume volume;
  /// In which it is written and read.
  Pattern pattern = Pattern::projection;
  /// Planned, with its side outputs. Null for a saved result.
  std::shared_ptr<const Exporter> exporter;

  Range all_slices() const { return {0, volume.shape.slices(pattern)}; }
};

/// How the next section uses a store.
struct StoreUse {
  /// The step whose input the store holds.
  std::size_t step = 0;
  /// What that section writes.
  std::vector<std::string> products;
  /// How far before a slice of those the slices lie that it is made of.
  std::size_t reach = 0;
};

/// Makes the stores that hold a volume between two sections.
class ScratchStorage {
 public:
  virtual ~ScratchStorage() = default;

  /// It leases no more than the layout says.
  virtual std::unique_ptr<Store> make_store(const BandLayout& layout, MemoryBudget& budget) = 0;
};

/// Where a run's results go. One rank creates and publishes each, and in between all ranks open it. A saved
/// result leases no more than `Resources::saving_bytes` says.
class ResultStorage {
 public:
  virtual ~ResultStorage() = default;

  /// It keeps the slices that are resumed.
  virtual void create(const Product& product) = 0;
  virtual std::unique_ptr<Sink> open(const Product& product, MemoryBudget& budget, Workers& workers) = 0;
  virtual void publish(const Product& product, MemoryBudget& budget) = 0;
  /// The resumed slices of a saved result that is not published.
  virtual std::unique_ptr<Source> read_draft(const Product& product, MemoryBudget& budget) = 0;
  /// A saved result that is.
  virtual std::unique_ptr<Source> read(const Product& product, MemoryBudget& budget) = 0;
};

/// Records what a later attempt could resume from. The defaults resume nothing and record nothing.
class CheckpointStorage {
 public:
  virtual ~CheckpointStorage() = default;

  static CheckpointStorage& none() {
    static CheckpointStorage stateless;
    return stateless;
  }

  /// What is still intact of these products. All ranks call it once, before all else.
  virtual ResumedWork resume(const std::vector<Product>& /*products*/, MemoryBudget& /*budget*/) {
    return {};
  }
  /// A source of those slices from the old stores that hold the input of `step`; or null.
  /// It leases no more than `room`, and nothing before it is read.
  virtual std::unique_ptr<Source> find_old_store(std::size_t /*step*/, Pattern /*pattern*/,
                                                 const SliceSet& /*slices*/, Bytes /*room*/,
                                                 MemoryBudget& /*budget*/) {
    return nullptr;
  }
  virtual void record_side_outputs(const SideOutputs& /*side_outputs*/) {}
  /// The store that was made last is full.
  virtual void keep_store(const StoreUse& /*use*/) {}
  /// No rank will read the input of `step` again.
  virtual void forget_stores(std::size_t /*step*/) {}
};

/// The three that a run uses, borrowed.
struct RunStorage {
  ScratchStorage& scratch;
  ResultStorage& results;
  CheckpointStorage& checkpoints = CheckpointStorage::none();
};

}  // namespace sinoflow::inline runtime
