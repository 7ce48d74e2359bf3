#pragma once

#include <functional>
#include <map>

#include "runtime/execute/storage.hpp"
#include "tests/support/array_scan.hpp"

namespace sinoflow::testing {

/// Keeps stores and results in arrays, checks that each slice comes once and in order, and tells what
/// happens.
class ArrayStorage : public ScratchStorage, public ResultStorage {
 public:
  /// Hears "made", "written" (for each block), "finished" and "reader destroyed", each after a name:
  /// a result's file name, or "store 1", "store 2" and so on. It is called on the run's threads.
  std::function<void(const std::string& event)> listener = [](const std::string&) {};
  /// The finished results, by file name.
  std::map<std::string, Array> results;

  RunStorage parts() { return {*this, *this}; }

  /// A store leases its whole size under its name, from its first block until its reader is gone.
  std::unique_ptr<Store> make_store(const BandLayout& layout, MemoryBudget& budget) override;
  void create(const Product& /*product*/) override {}
  /// Saved results alone.
  std::unique_ptr<Sink> open(const Product& product, MemoryBudget& budget, Workers& workers) override;
  void publish(const Product& product, MemoryBudget& budget) override;
  std::unique_ptr<Source> read_draft(const Product& product, MemoryBudget& budget) override;
  std::unique_ptr<Source> read(const Product& product, MemoryBudget& budget) override;

 private:
  std::map<std::string, Array> drafts_;
  int stores_ = 0;
};

}  // namespace sinoflow::testing
