#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/core/block.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/volume.hpp"
#include "runtime/method/context.hpp"
#include "runtime/method/device_method.hpp"
#include "runtime/method/parameters.hpp"

namespace sinoflow::inline runtime {

/// What a method does to the data that it is given.
enum class Effect : std::uint8_t {
  /// Writes its output to other memory.
  transforms,
  /// Has no halo, keeps the shape and the type, and copes with input and output being the same memory.
  transforms_in_place,
  /// Reads its input, and has no output.
  observes,
};

/// The few slices that an observer looks at.
struct Sample {
  Pattern pattern;
  /// Ascending, and apart.
  std::vector<Range> runs;
};

/// What a method asks of the runtime for one input. It follows from the parameters and the input alone.
struct Needs {
  /// The type in which it wants its input: the input's own, or float32, to which the runtime converts.
  /// An observer takes the input's own.
  DType input = DType::f32;
  /// The number of slices stays the same in any pattern that the method runs in.
  Volume output;
  /// The slices that it needs whole. Without one it runs in either pattern, to the same bits.
  std::optional<Pattern> pattern;
  /// Neighbours on either side that an output slice depends on.
  PerPattern<std::size_t> halo;
  /// Of a method that needs whole projections: the rows on either side beyond which the input hardly counts.
  /// A run on a few rows loads no more. Without it, it loads all.
  std::optional<std::size_t> row_reach;
  Effect effect = Effect::transforms;
  /// A power of two. Above 1, the method is fastest on that many slices at once, and gets no more.
  std::size_t lanes = 1;
  /// A power of two, for a method that couples slices without limit; it must name its pattern, and transform.
  /// Each call then brings the slices from one multiple of this to the next, or to the volume's end.
  std::size_t slab = 0;
  /// The runtime may then show the observer these slices alone.
  std::optional<Sample> sample;
  /// Finite input gives finite output, as for a median, so the runtime need not look for NaN.
  bool keeps_finite = false;
  /// It is there to deal with the scan's NaN and infinity, which the runtime would otherwise interpolate.
  bool handles_non_finite = false;
  /// The runtime refuses a pipeline in which two steps do.
  bool takes_logarithm = false;
  bool uses_references = false;
  Averaging averaging;
  /// The runtime refuses a later step that uses them.
  bool outdates_references = false;
  /// The method is also applied to the mean dark and flat, each as a volume of one projection.
  bool filters_references = false;
  /// Pixels end up elsewhere on the detector. The runtime warns if a later step uses the dark and the flat.
  bool moves_pixels = false;
  /// The method has set `output.acquisition`, which an observer may do too. Otherwise it is the input's,
  /// without what a new shape or moved pixels make untrue.
  bool sets_acquisition = false;
  /// The output measures what the input does, as after a median or a mask.
  bool keeps_quantity = false;
  /// Otherwise, what it measures. This alone may depend on side outputs.
  Quantity quantity;
  /// For the report: which of the scan's "pixel_size", "distance", "energy", "shifts" and "exposures" it
  /// uses.
  std::vector<std::string> recorded_values;
  /// A line each, shown before the run.
  std::vector<std::string> warnings;
  /// Why the result would be wrong, though the method can run. The runtime refuses the step, unless nothing
  /// rests on it: a side output that no step uses, or `TracedStep::is_trial`.
  std::optional<Error> objection;
};

/// One step of a pipeline, from planning to its last block. Derive from BlockMethod, LineMethod or Exporter.
///
/// The calls come in the order in which they stand here. A method knows nothing of files, sections or ranks,
/// and its result may not depend on the blocks, the batch or the workers.
class Method {
 public:
  virtual ~Method() = default;

  virtual void declare(Parameters& /*parameters*/) {}

  /// Checks parameters against each other, where no scan is needed for that. Throws ParameterError.
  virtual void check() const {}

  /// Refuses whatever can be refused, with ParameterError or Error. It is quick, and allocates nothing large.
  virtual Needs plan(const Volume& input) = 0;

  /// The same method for a GPU, to be used in place of the calls below; or null, to stay on the host.
  virtual std::unique_ptr<DeviceMethod> on_device() const { return nullptr; }

  /// For calls with up to `batch` slices, a power of two. It never shrinks as the batch grows.
  virtual Footprint footprint(std::size_t /*batch*/) const { return {}; }

  /// Builds what all blocks share. `tables` holds `Footprint::all_tables`.
  virtual void start(Arena& /*tables*/, Context& /*context*/) {}

  /// After the last block: publishes side outputs, and warns of what was seen. Totals must first go through
  /// `Context::reducer`.
  virtual void finish(Context& /*context*/) {}
};

/// A method that works on whole slices, with parallel loops of its own.
class BlockMethod : public Method {
 public:
  /// Fills `output`. `input` holds the same slices and their halo, as far as the volume goes.
  /// Blocks come in order, perhaps with gaps. For an observer, `output` has no memory. Either may be a user's
  /// array, whose slices are aligned only to a value and have no padding.
  virtual void run(const ConstBlock& input, const Block& output, Context& context) = 0;
};

/// One line of values along the detector's columns.
struct Line {
  const void* input;
  /// It may be the same memory as `input` where the two types are the same. Null for an observer.
  void* output;
  std::size_t columns;
  std::size_t angle;
  std::size_t row;
  std::size_t worker;
  /// It belongs to another share of the volume, and is made here only as a halo. Leave it out of any count.
  bool is_halo = false;
};

/// A method that needs no more than one line at a time. Neighbouring ones share a single pass over memory.
class LineMethod : public Method {
 public:
  /// Many threads call it at once, with lines in any order. It has tables, but no scratch.
  virtual void run(const Line& line) = 0;
};

}  // namespace sinoflow::inline runtime
