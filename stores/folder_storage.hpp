#pragma once

#include <functional>

#include "runtime/distributed/communicator.hpp"
#include "stores/checkpoint/checkpoints.hpp"

namespace sinoflow {

struct StorageSetting {
  ResultSetting results;
  /// It exists. Without one, scratch files go to the work folder.
  std::optional<std::filesystem::path> scratch_folder;
  /// As `ResumeState::identity`.
  Value identity;
  /// On the first rank: the state to go on from.
  std::optional<ResumeState> earlier;
  /// Gives the warnings that a later attempt is to repeat.
  std::function<std::vector<std::string>()> warnings = [] { return std::vector<std::string>(); };
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  double seconds_between_checkpoints = 0.25;
};

/// Results go to the run folder, which the first rank has made and locked, and what spills to the scratch
/// folder. What is unfinished stays in the work folder until that is cleared.
class FolderStorage : public Storage {
 public:
  FolderStorage(StorageSetting setting, Communicator& communicator);

  std::unique_ptr<Store> make_store(const BandLayout& layout, MemoryBudget& budget) override;
  void create(const Product& product) override;
  std::unique_ptr<Sink> open(const Product& product, MemoryBudget& budget, Workers& workers) override;
  void publish(const Product& product, MemoryBudget& budget) override;
  std::unique_ptr<Source> read_draft(const Product& product, MemoryBudget& budget) override;
  std::unique_ptr<Source> read(const Product& product, MemoryBudget& budget) override;

  ResumedWork inherit(const std::vector<Product>& products, MemoryBudget& budget) override;
  std::unique_ptr<Source> find_old_store(std::size_t step, Pattern pattern, const SliceSet& slices,
                                         Bytes room, MemoryBudget& budget) override;
  void remember(const SideOutputs& side_outputs) override;
  void keep_store(const StoreUse& use) override;
  void forget_stores(std::size_t step) override;

  /// After it nothing more is written to the work folder, which may then be cleared.
  void come_to_rest() const;

  // For a run that has stopped early.

  /// Records all that this rank has written.
  void save();
  /// Removes the scratch file that no later attempt could use. Returns what the others take outside the work
  /// folder.
  Bytes trim_scratch();
  /// They outlive this object. Until it is destroyed they are there anyway, so a killed process keeps them.
  void leave_scratch();

 private:
  ResultFiles files_of(const Product& product) const;
  std::filesystem::path own_state_file() const;
  /// On the first rank. Clears what is of no more use, and returns the encoded state of the rest.
  std::string tidy_work_folder(const std::vector<Product>& products, MemoryBudget& budget);
  /// The part of the earlier state that still holds.
  ResumeState intact_state(const std::vector<Product>& products, MemoryBudget& budget);
  /// Each adds what is intact to `intact`, and returns whether all was.
  bool keep_published(const Product& product, ResumeState& intact, MemoryBudget& budget);
  bool keep_draft(const Product& product, ResumeState& intact, MemoryBudget& budget);

  StorageSetting setting_;
  Communicator& communicator_;
  /// Results that an attempt with several ranks has begun in the form of a relay.
  std::set<std::string> relayed_;
  ResumedWork resumed_;
  /// For each product, of the slices that are inherited and of those whose sinks have finished, on any rank.
  std::map<std::string, std::uint64_t> checksums_;
  std::vector<KeptStore> old_stores_;
  std::shared_ptr<ScratchFile> filling_;
  std::unique_ptr<Checkpoints> checkpoints_;
};

}  // namespace sinoflow
