#pragma once

#include <vector>

#include "runtime/plan/sections.hpp"

namespace sinoflow::inline runtime {

/// One thing that is done to the data on behalf of a step. The host fuses those that work by line, and the
/// device those that work by value.
struct LineOperation {
  enum class Kind : std::uint8_t { convert, transform, observe, clean };

  Kind kind;
  std::size_t step;
  DType input;

  bool is_method() const { return kind == Kind::transform || kind == Kind::observe; }
  bool writes_line() const { return kind == Kind::transform || kind == Kind::convert; }
};

/// Files that a step writes: its saved result, or what it exports.
struct Output {
  enum class Kind : std::uint8_t { saved, exported };

  Kind kind;
  std::size_t step;

  /// Within the run folder.
  std::string name(const Trace& trace) const;
  /// As `Export::granule`.
  std::size_t granule(const Trace& trace) const;

  auto operator<=>(const Output&) const = default;
};

/// The most slices that a device stage takes at once.
inline constexpr std::size_t device_lanes = 64;

/// A link in the chain that slices are pulled through.
struct StagePlan {
  enum class Kind : std::uint8_t {
    /// `operations`, fused. With none, a copy.
    lines,
    /// The block method of `step`.
    block,
    /// Writes `written`, from data that a later stage changes.
    output,
    upload,
    /// `operations`, on the device. Several are one kernel, that of their first method.
    device,
    download,
  };

  Kind kind = Kind::lines;
  std::size_t step = 0;
  std::vector<LineOperation> operations;
  Output written{};
  /// The batches that may wait for a thread that writes them. With none, the pass waits for each write.
  std::size_t queued = 0;
  /// Of an output stage: its slices go down into that queue, and stay on the device for the next stage.
  bool writes_from_device = false;

  Volume input;
  Volume output;
  /// It works where the stage before it left the data. Other stages have a window on their input.
  bool in_place = false;
  /// It only reads, and is shown no halo.
  bool observes = false;
  std::size_t halo = 0;
  std::size_t lanes = 1;
  /// Slices that its window holds beyond those that it needs. The halo is moved only once they are full.
  std::size_t slack = 0;
  /// All that it makes during the pass.
  Range slices;
  /// The most that it makes at once: a power of two.
  std::size_t batch = 1;
  /// The batch is the method's slab: it never changes, and is asked for whole.
  bool has_slab = false;

  bool reads_device() const { return kind == Kind::device || kind == Kind::download || writes_from_device; }
  /// It needs a slot on the device, through which its slices cross the bus.
  bool transfers() const { return uses_device() && kind != Kind::device; }
  bool uses_device() const { return kind == Kind::upload || reads_device(); }
  bool only_copies() const { return kind == Kind::lines && operations.empty(); }
  /// Whether the method of step `index` runs here.
  bool does(std::size_t index) const;
};

/// The buffers that circulate between the compute stage and an I/O thread.
struct RingPlan {
  std::size_t block = 1;
  std::size_t depth = 1;
  /// Where it is not 0, the blocks start at this size and double, so that the pass need not wait for a thick
  /// one.
  std::size_t first_block = 0;

  std::vector<Range> blocks_of(Range slices) const;
};

/// One pass of slices from a source, through methods, to sinks. Each slice meets each stage once.
///
/// The first stage reads from the ring, has no halo and is not in place. The last fills the writing ring.
struct PassPlan {
  Pattern pattern = Pattern::projection;
  std::vector<StagePlan> stages;
  /// Those that take the last stage's output, on the writing thread.
  std::vector<Output> outputs;
  RingPlan reading;
  RingPlan writing;
  /// Of a probe: the runs of slices that it makes, in turn. The stages are sized for the longest.
  std::vector<Range> runs;

  /// Sets the slices of each stage, so that the last makes `slices`, or the slabs that hold them.
  void select_slices(Range slices);
  /// What `stage` makes where `slices` are selected.
  Range made_for(Range slices, std::size_t stage = 0) const;
  /// Gives each stage the most slices that it has for any of these.
  void size_for_longest(const std::vector<Range>& all);
  /// The largest of its slabs, or 1.
  std::size_t slab() const;
  /// The slices in which the output of `stage` is best asked for, so that no lanes stay empty.
  std::size_t granule(std::size_t stage) const;
  /// The capacity of the window in front of `stage`: 0 where it has none.
  std::size_t window_slices(std::size_t stage) const;
  bool uses_device() const;
  /// The queue of an output stage, as a pass of its own.
  PassPlan queue_of(const StagePlan& stage) const;
  /// Those of the stages too.
  std::vector<Output> all_outputs() const;
};

/// The pass of a section, over the whole volume, with the smallest blocks. With `replays`, each saved result
/// is written by a stage, where its slices can also enter the pass.
PassPlan outline_pass(const Trace& trace, const Volume& input, const SectionOutline& section, bool on_device,
                      bool replays);

/// The pass that brings `step` its few slices from the start of its section, with the smallest blocks.
PassPlan outline_probe(const Trace& trace, const SectionOutline& section, std::size_t step, bool on_device);

}  // namespace sinoflow::inline runtime
