// The flat-field corrections on the device.

#include "methods/common/pointwise.cuh"
#include "methods/common/totals.cuh"
#include "methods/correct/dead_pixels.hpp"
#include "methods/correct/flat_field.hpp"

namespace sinoflow::methods {
namespace {

constexpr std::size_t bound_counters = 256;

struct Pixel {
  float value;
  float dark;
  float flat;
};

template <class Input>
struct Correct {
  Input input;
  Block output;
  const float* dark;
  const float* flat;
  Correction correction;
  /// Null where nobody asks.
  BoundCounts* counters;
  FusedSteps steps;

  __device__ void operator()(const LineThread& thread) const {
    const auto* const from = input.line(thread.slice, thread.line);

    const float* const darks = dark + thread.row * input.columns;
    const float* const flats = flat + thread.row * input.columns;
    unsigned upper = 0;
    unsigned lower = 0;
    run_fused(
        thread, steps, output,
        [&](std::size_t x) {
          return Pixel{static_cast<float>(from[x]), darks[x], flats[x]};
        },
        [&](const Pixel& pixel) {
          const float value = correction.of<OneLane>(pixel.value, pixel.dark, pixel.flat);
          upper += value == correction.upper ? 1 : 0;
          lower += value == correction.lower ? 1 : 0;
          return value;
        });
    if (counters == nullptr) return;
    BoundCounts& counter = counters[thread.index % bound_counters];
    if (upper > 0) atomicAdd(&counter.upper, static_cast<unsigned long long>(upper));
    if (lower > 0) atomicAdd(&counter.lower, static_cast<unsigned long long>(lower));
  }
};

class DeviceFlatField : public FusingDeviceMethod {
 public:
  explicit DeviceFlatField(const FlatFieldSpec& spec) : spec_(spec) {}

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    return {.tables =
                2 * bytes_for<float>(spec_.shape.rows * spec_.shape.columns) + on_bounds_.table_bytes()};
  }

  void start(Arena& tables, DeviceContext& context) override {
    dark_ = context.upload(tables, context.references.dark);
    flat_ = context.upload(tables, context.references.flat);
    if (spec_.watches_bounds) on_bounds_.start(tables, context);
  }

  void transform(const ConstBlock& input, const Block& output, DeviceContext& context, bool is_halo,
                 const FusedSteps& steps) override {
    with_fused_input(input, [&]<class Input>(Input planes) {
      for_each_line_thread(input, context.stream,
                           Correct<Input>{planes, output, dark_, flat_, spec_.correction,
                                          is_halo ? nullptr : on_bounds_.data, steps});
    });
  }

  Fusion fusion() const override { return Fusion::leads; }

  void finish(DeviceContext& context) override {
    if (!spec_.watches_bounds) return;
    for (const std::string& warning : spec_.warnings(on_bounds_.reduce(context)))
      context.reporter.warn(warning);
  }

 private:
  FlatFieldSpec spec_;
  const float* dark_ = nullptr;
  const float* flat_ = nullptr;
  DeviceTotals<BoundCounts> on_bounds_{bound_counters};
};

template <class Input>
struct Transmit {
  Input input;
  Block output;
  const float* dark;
  const float* flats;
  std::size_t pixels;
  /// Null for one flat.
  const float* moments;
  /// Null for one exposure.
  const float* gains;
  Transmission transmission;
  /// Null for a halo. The dark is the lower bound here.
  BoundCounts* counters;
  FusedSteps steps;

  __device__ void operator()(const LineThread& thread) const {
    const auto* const from = input.line(thread.slice, thread.line);
    const std::size_t offset = thread.row * input.columns;
    const float moment = moments == nullptr ? 0 : moments[thread.angle];
    const FlatBlend blend = FlatBlend::at(moment, flats + offset, pixels);
    Transmission own = transmission;
    if (gains != nullptr) own.gain *= gains[thread.angle];
    unsigned long long unlit = 0;
    run_fused(
        thread, steps, output,
        [&](std::size_t x) {
          return Pixel{static_cast<float>(from[x]), dark[offset + x],
                       blend.of(blend.earlier[x], blend.later[x])};
        },
        [&](const Pixel& pixel) {
          unlit += pixel.value <= pixel.dark ? 1 : 0;
          return own.of<OneLane>(pixel.value, pixel.dark, pixel.flat);
        });
    if (counters != nullptr && unlit > 0) atomicAdd(&counters[thread.index % bound_counters].lower, unlit);
  }
};

/// One thread repairs a line: it only looks at a word for each 64 live pixels.
struct Repair {
  Planes lines;
  const DeadPixels::Word* dead;
  float blank;

  __device__ void operator()(const LineThread& thread) const {
    if (thread.index % LineThread::threads_per_line != 0) return;
    DeadPixels{dead + thread.row * DeadPixels::words_for(lines.columns), lines.columns}.repair(
        lines.line(thread.slice, thread.line), blank);
  }
};

class DeviceTransmissionFinder : public FusingDeviceMethod {
 public:
  explicit DeviceTransmissionFinder(const TransmissionSpec& spec)
      : spec_(spec),
        pixels_(spec.shape.rows * spec.shape.columns),
        words_(DeadPixels::words_for(spec.shape.columns)) {}

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    return {.tables = unlit_.table_bytes() + bytes_for<float>(pixels_) +
                      bytes_for<float>(spec_.flats * pixels_) + 2 * bytes_for<float>(spec_.shape.angles) +
                      bytes_for<DeadPixels::Word>(spec_.shape.rows * words_)};
  }

  void start(Arena& tables, DeviceContext& context) override {
    dark_ = context.upload(tables, context.references.dark);
    flats_ = context.upload(tables, context.references.flat);
    if (spec_.flats > 1) moments_ = context.upload(tables, context.references.moments);
    if (!context.references.gains.empty()) gains_ = context.upload(tables, context.references.gains);
    if (spec_.transmission.has_flat) mark_dead_pixels(tables, context);
    unlit_.start(tables, context);
  }

  void transform(const ConstBlock& input, const Block& output, DeviceContext& context, bool is_halo,
                 const FusedSteps& steps) override {
    // Dead pixels are repaired from their neighbours, before any later step.
    with_fused_input(input, [&]<class Input>(Input planes) {
      for_each_line_thread(
          input, context.stream,
          Transmit<Input>{planes, output, dark_, flats_, pixels_, moments_, gains_, spec_.transmission,
                          is_halo ? nullptr : unlit_.data, dead_ == nullptr ? steps : FusedSteps{}});
    });
    if (dead_ == nullptr) return;
    for_each_line_thread(input, context.stream,
                         Repair{planes_of<float>(output), dead_, spec_.transmission.of_air()});
    transform_lines(output, output, steps, context.stream);
  }

  Fusion fusion() const override { return Fusion::leads_floats; }

  void finish(DeviceContext& context) override {
    if (const auto warning = spec_.warning(unlit_.reduce(context).lower, dead_pixels_))
      context.reporter.warn(*warning);
  }

 private:
  /// A row at a time, since the host has no memory planned for them.
  void mark_dead_pixels(Arena& tables, DeviceContext& context) {
    DeadPixels::Word* const dead = tables.take<DeadPixels::Word>(spec_.shape.rows * words_).data();
    std::vector<DeadPixels::Word> bits(words_);
    DeadCount count;
    for (std::size_t row = 0; row < spec_.shape.rows; ++row) {
      count.merge(find_dead_pixels(context.references, row, spec_.shape.columns, bits));
      context.stream.upload(dead + row * words_, bits.data(), words_ * sizeof(DeadPixels::Word));
      context.stream.finish();
    }
    dead_pixels_ = count.pixels;
    if (count.pixels > 0) dead_ = dead;
    if (const auto warning = count.warning(spec_.shape)) context.reporter.warn(*warning);
  }

  TransmissionSpec spec_;
  std::size_t pixels_;
  std::size_t words_;
  const float* dark_ = nullptr;
  const float* flats_ = nullptr;
  const float* moments_ = nullptr;
  const float* gains_ = nullptr;
  const DeadPixels::Word* dead_ = nullptr;
  std::size_t dead_pixels_ = 0;
  DeviceTotals<BoundCounts> unlit_{bound_counters};
};

const DeviceRegistration<FlatFieldSpec, DeviceFlatField> flat_field;
const DeviceRegistration<TransmissionSpec, DeviceTransmissionFinder> own_flat_field;

}  // namespace
}  // namespace sinoflow::methods
