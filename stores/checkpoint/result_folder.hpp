#pragma once

#include <map>
#include <memory>
#include <string>

#include "runtime/distributed/communicator.hpp"
#include "stores/checkpoint/checkpoint_writer.hpp"
#include "stores/results/result_files.hpp"

namespace sinoflow::stores {

/// Writes results to the run folder, which rank 0 has made and locked. Drafts lie in its work folder.
class ResultFolder : public ResultStorage {
 public:
  ResultFolder(ResultSetting setting, CheckpointWriter& writer, Communicator& communicator)
      : setting_(std::move(setting)), writer_(writer), communicator_(communicator) {}

  void create(const Product& product) override;
  std::unique_ptr<Sink> open(const Product& product, MemoryBudget& budget, Workers& workers) override;
  void publish(const Product& product, MemoryBudget& budget) override;
  std::unique_ptr<Source> read_draft(const Product& product, MemoryBudget& budget) override;
  std::unique_ptr<Source> read(const Product& product, MemoryBudget& budget) override;

  const ResultSetting& setting() const { return setting_; }
  ResultFiles files_of(const Product& product) const;
  /// Whether to continue a relayed draft of an earlier attempt, even where this one would not relay.
  void set_relayed(const std::string& name, bool is_relayed) { relayed_[name] = is_relayed; }
  /// The draft has slices with this checksum from an earlier attempt, which `create` keeps.
  void add_resumed(const std::string& name, std::uint64_t checksum) { checksums_[name] += checksum; }

 private:
  ResultSetting setting_;
  CheckpointWriter& writer_;
  Communicator& communicator_;
  std::map<std::string, bool> relayed_;
  /// For each product that has any, of its resumed slices and of those whose sinks have finished, on any
  /// rank.
  std::map<std::string, std::uint64_t> checksums_;
};

}  // namespace sinoflow::stores
