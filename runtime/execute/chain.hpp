#pragma once

#include <functional>
#include <vector>

#include "runtime/execute/device_pass.hpp"
#include "runtime/execute/io_threads.hpp"
#include "runtime/execute/stage.hpp"

namespace sinoflow::inline runtime {

/// The stages of a pass, each of which pulls what it needs from the one before.
///
/// A stage that is not in place has a window on its input. The window keeps the halo from one batch to the
/// next, so no slice is read or computed twice, and it gathers a batch for a method that has lanes.
class Chain {
 public:
  using WriteOutput = std::function<void(const Output&, const ConstBlock&)>;

  /// Starts the methods.
  Chain(const PassPlan& pass, const RunContext& run, const ReferenceImages& references,
        const WriteOutput& write_output);

  /// Goes to the start of the slices that are selected in the pass, which `reader` supplies.
  void begin(BlockReader& reader) { begin(&reader, nullptr, 0); }
  /// The same, for an input that lies in memory whole. The first stage never writes to its input.
  void begin(const ConstBlock& input);
  /// The same, but the output of `stage` is read from `saved`, and the stages up to there are left out.
  void begin_replay(std::size_t stage, Source& saved) { begin(nullptr, &saved, stage); }
  /// Does the work towards `slices` that needs no memory for them yet.
  void prepare(Range slices);
  /// Makes the next slices of the pass.
  void fill(const Block& output) { fill_from(links_.size() - 1, output); }
  /// When those slices will be on the host; null if they are already.
  std::unique_ptr<Event> arrival() const;
  /// Finishes the methods from stage `first` on.
  void finish(std::size_t first);

 private:
  struct Link {
    std::unique_ptr<Stage> stage;
    /// One of the two, by where the stage's input lies.
    Buffer host_window;
    DeviceBuffer device_window;
    /// Of the host's window, in a pass that uses the device.
    DeviceMemory pin;
    /// Until it has passed, the host's window must stay as it is.
    std::unique_ptr<Event> uploaded;
    /// The slices of the stage's input that the window holds.
    Range held;
  };

  void begin(BlockReader* reader, Source* replayed, std::size_t replay_stage);
  void fill_from(std::size_t stage, const Block& output);
  /// The input for `slices` of a stage that has a window.
  Block pull(std::size_t stage, Range slices);
  /// Null unless `stage` uploads.
  std::unique_ptr<Event> end_of_upload(std::size_t stage) const;
  void slide(std::size_t stage, const Block& from, const Block& to);
  void run_stage(std::size_t stage, const Block& input, const Block& output);

  const PassPlan& pass_;
  RunContext run_;
  /// One of the three.
  BlockReader* reader_ = nullptr;
  std::optional<Block> lent_;
  Source* replayed_ = nullptr;
  std::size_t replay_stage_ = 0;
  Buffer scratch_;
  std::unique_ptr<DevicePass> device_;
  std::vector<Link> links_;
};

}  // namespace sinoflow::inline runtime
