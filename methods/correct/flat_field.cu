// The flat-field corrections on the device.
#include <algorithm>

#include "kernels/lines/line_threads.cuh"
#include "methods/common/partial_totals.cuh"
#include "methods/correct/dead_pixels.hpp"
#include "methods/correct/flat_field.hpp"
#include "runtime/device/cuda/launch.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::cuda {
namespace {

constexpr std::size_t bound_counters = 256;

/// Where a thread's line lies in the volume.
struct LinePlace {
  Pattern pattern;
  std::size_t first_slice;

  __device__ std::size_t along(Pattern axis, const LineThread& thread) const {
    return axis == pattern ? first_slice + thread.slice : thread.line;
  }
};

struct Pixel {
  float value;
  float dark;
  float flat;
};

struct Correct {
  Lines<const float> input;
  Lines<float> output;
  const float* dark;
  const float* flat;
  LinePlace place;
  Correction correction;
  /// Null where nobody asks.
  BoundCounts* counters;

  __device__ void operator()(const LineThread& thread) const {
    const float* const from = input.at(thread.slice, thread.line);
    float* const to = output.at(thread.slice, thread.line);
    const std::size_t row = place.along(Pattern::sinogram, thread);
    const float* const darks = dark + row * input.columns;
    const float* const flats = flat + row * input.columns;
    BoundCounts found;
    thread.along(
        input.columns,
        [&](std::size_t x) {
          return Pixel{from[x], darks[x], flats[x]};
        },
        [&](std::size_t x, const Pixel& pixel) {
          const float value = correction.of<OneLane>(pixel.value, pixel.dark, pixel.flat);
          found.merge({value == correction.upper, value == correction.lower});
          to[x] = value;
        });
    if (counters == nullptr) return;
    BoundCounts& counter = counters[thread.index % bound_counters];
    if (found.upper > 0) atomicAdd(&counter.upper, found.upper);
    if (found.lower > 0) atomicAdd(&counter.lower, found.lower);
  }
};

class DeviceFlatField : public CountingDeviceMethod {
 public:
  explicit DeviceFlatField(const FlatFieldSpec& spec) : spec_(spec) {}

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    DeviceFootprint footprint = spec_.watches_bounds ? on_bounds_.footprint() : DeviceFootprint{};
    footprint.tables += 2 * bytes_for<float>(spec_.shape.rows * spec_.shape.columns);
    return footprint;
  }

  void start(Arena& tables, DeviceContext& context) override {
    dark_ = context.upload(tables, context.references.dark);
    flat_ = context.upload(tables, context.references.flat);
    if (spec_.watches_bounds) on_bounds_.start(tables, context);
  }

  void transform(const ConstBlock& input, const Block& output, DeviceContext& context,
                 bool is_halo) override {
    const LinePlace place{input.pattern, input.slices.begin};
    for_each_line_thread(input, context.stream,
                         Correct{Lines<const float>(input), Lines<float>(output), dark_, flat_, place,
                                 spec_.correction, is_halo ? nullptr : on_bounds_.data()});
  }

  void finish(DeviceContext& context) override {
    if (!spec_.watches_bounds) return;
    const BoundCounts all = context.reducer.all_reduce(on_bounds_.reduce(context));
    for (const std::string& warning : spec_.warnings(all)) context.reporter.warn(warning);
  }

 private:
  FlatFieldSpec spec_;
  const float* dark_ = nullptr;
  const float* flat_ = nullptr;
  PartialTotals<BoundCounts> on_bounds_{bound_counters};
};

struct Transmit {
  Lines<const float> input;
  Lines<float> output;
  LinePlace place;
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

  __device__ void operator()(const LineThread& thread) const {
    const float* const from = input.at(thread.slice, thread.line);
    float* const to = output.at(thread.slice, thread.line);
    const std::size_t offset = place.along(Pattern::sinogram, thread) * input.columns;
    const float moment = moments == nullptr ? 0 : moments[place.along(Pattern::projection, thread)];
    const FlatBlend blend = FlatBlend::at(moment, flats + offset, pixels);
    Transmission own = transmission;
    if (gains != nullptr) own.gain = gains[place.along(Pattern::projection, thread)];
    unsigned long long unlit = 0;
    thread.along(
        input.columns,
        [&](std::size_t x) {
          return Pixel{from[x], dark[offset + x], blend.of(blend.earlier[x], blend.later[x])};
        },
        [&](std::size_t x, const Pixel& pixel) {
          unlit += pixel.value <= pixel.dark ? 1 : 0;
          to[x] = own.of<OneLane>(pixel.value, pixel.dark, pixel.flat);
        });
    if (counters != nullptr && unlit > 0) atomicAdd(&counters[thread.index % bound_counters].lower, unlit);
  }
};

/// One thread repairs a line: it only looks at a word for each 64 live pixels.
struct Repair {
  Lines<float> lines;
  LinePlace place;
  const DeadPixels::Word* dead;
  float blank;

  __device__ void operator()(const LineThread& thread) const {
    if (thread.index % LineThread::threads_per_line != 0) return;
    const std::size_t row = place.along(Pattern::sinogram, thread);
    DeadPixels{dead + row * DeadPixels::words_for(lines.columns), lines.columns}.repair(
        lines.at(thread.slice, thread.line), blank);
  }
};

class DeviceTransmissionFinder : public CountingDeviceMethod {
 public:
  explicit DeviceTransmissionFinder(const TransmissionSpec& spec)
      : spec_(spec),
        pixels_(spec.shape.rows * spec.shape.columns),
        words_(DeadPixels::words_for(spec.shape.columns)) {}

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    DeviceFootprint footprint = unlit_.footprint();
    footprint.tables += bytes_for<float>(pixels_) + bytes_for<float>(spec_.flats * pixels_) +
                        2 * bytes_for<float>(spec_.shape.angles) +
                        bytes_for<DeadPixels::Word>(spec_.shape.rows * words_);
    return footprint;
  }

  void start(Arena& tables, DeviceContext& context) override {
    dark_ = context.upload(tables, context.references.dark);
    flats_ = context.upload(tables, context.references.flat);
    if (spec_.flats > 1) moments_ = context.upload(tables, context.references.moments);
    if (!context.references.gains.empty()) gains_ = context.upload(tables, context.references.gains);
    if (spec_.transmission.has_flat) mark_dead_pixels(tables, context);
    unlit_.start(tables, context);
  }

  void transform(const ConstBlock& input, const Block& output, DeviceContext& context,
                 bool is_halo) override {
    const LinePlace place{input.pattern, input.slices.begin};
    for_each_line_thread(
        input, context.stream,
        Transmit{Lines<const float>(input), Lines<float>(output), place, dark_, flats_, pixels_, moments_,
                 gains_, spec_.transmission, is_halo ? nullptr : unlit_.data()});
    if (dead_ == nullptr) return;
    for_each_line_thread(input, context.stream,
                         Repair{Lines<float>(output), place, dead_, spec_.transmission.of_air()});
  }

  void finish(DeviceContext& context) override {
    const BoundCounts all = context.reducer.all_reduce(unlit_.reduce(context));
    if (const auto warning = spec_.warning(all.lower, dead_pixels_)) context.reporter.warn(*warning);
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
  PartialTotals<BoundCounts> unlit_{bound_counters};
};

const DeviceRegistration<FlatFieldSpec, DeviceFlatField> flat_field;
const DeviceRegistration<TransmissionSpec, DeviceTransmissionFinder> own_flat_field;

}  // namespace
}  // namespace sinoflow::cuda
