// The flat-field corrections on the device.
#include <algorithm>

#include "kernels/lines/partial_totals.cuh"
#include "kernels/lines/strands.cuh"
#include "methods/correct/dead_pixels.hpp"
#include "methods/correct/line_recipes.hpp"
#include "runtime/device/cuda/launch.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::cuda {
namespace {

/// As BoundCounts, in the type that atomics take.
struct OnBounds {
  unsigned long long upper = 0;
  unsigned long long lower = 0;

  SINOFLOW_HOST_AND_DEVICE void merge(const OnBounds& other) {
    upper += other.upper;
    lower += other.lower;
  }
};

constexpr std::size_t bound_counters = 256;

/// Where a strand's line lies in the volume.
struct LinePlace {
  Pattern pattern;
  std::size_t first_slice;

  __device__ std::size_t along(Pattern axis, const Strand& strand) const {
    return axis == pattern ? first_slice + strand.slice : strand.line;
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
  OnBounds* counters;

  __device__ void operator()(const Strand& strand) const {
    const float* const from = input.at(strand.slice, strand.line);
    float* const to = output.at(strand.slice, strand.line);
    const std::size_t row = place.along(Pattern::sinogram, strand);
    const float* const darks = dark + row * input.columns;
    const float* const flats = flat + row * input.columns;
    OnBounds found;
    strand.along(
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
    OnBounds& counter = counters[strand.index % bound_counters];
    if (found.upper > 0) atomicAdd(&counter.upper, found.upper);
    if (found.lower > 0) atomicAdd(&counter.lower, found.lower);
  }
};

class FlatField : public CountingDeviceMethod {
 public:
  explicit FlatField(const FlatFieldRecipe& recipe) : recipe_(recipe) {}

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    DeviceFootprint footprint = recipe_.watches_bounds ? on_bounds_.footprint() : DeviceFootprint{};
    footprint.tables += 2 * bytes_for<float>(recipe_.shape.rows * recipe_.shape.columns);
    return footprint;
  }

  void start(Arena& tables, DeviceContext& context) override {
    dark_ = context.upload(tables, context.references.dark);
    flat_ = context.upload(tables, context.references.flat);
    if (recipe_.watches_bounds) on_bounds_.start(tables, context);
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    correct(input, output, context.stream, on_bounds_.data());
  }

  void run_on_halo(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    correct(input, output, context.stream, nullptr);
  }

  void finish(DeviceContext& context) override {
    if (!recipe_.watches_bounds) return;
    const OnBounds all = context.reducer.all_reduce(on_bounds_.reduce(context));
    for (const std::string& warning : recipe_.warnings({all.upper, all.lower}))
      context.reporter.warn(warning);
  }

 private:
  void correct(const ConstBlock& input, const Block& output, Stream& stream, OnBounds* counters) const {
    const LinePlace place{input.pattern, input.slices.begin};
    for_each_strand(input, stream,
                    Correct{Lines<const float>(input), Lines<float>(output), dark_, flat_, place,
                            recipe_.correction, counters});
  }

  FlatFieldRecipe recipe_;
  const float* dark_ = nullptr;
  const float* flat_ = nullptr;
  PartialTotals<OnBounds> on_bounds_{bound_counters};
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
  OnBounds* counters;

  __device__ void operator()(const Strand& strand) const {
    const float* const from = input.at(strand.slice, strand.line);
    float* const to = output.at(strand.slice, strand.line);
    const std::size_t offset = place.along(Pattern::sinogram, strand) * input.columns;
    const float moment = moments == nullptr ? 0 : moments[place.along(Pattern::projection, strand)];
    const FlatBlend blend = FlatBlend::at(moment, flats + offset, pixels);
    Transmission own = transmission;
    if (gains != nullptr) own.gain = gains[place.along(Pattern::projection, strand)];
    unsigned long long unlit = 0;
    strand.along(
        input.columns,
        [&](std::size_t x) {
          return Pixel{from[x], dark[offset + x], blend.of(blend.earlier[x], blend.later[x])};
        },
        [&](std::size_t x, const Pixel& pixel) {
          unlit += pixel.value <= pixel.dark ? 1 : 0;
          to[x] = own.of<OneLane>(pixel.value, pixel.dark, pixel.flat);
        });
    if (counters != nullptr && unlit > 0) atomicAdd(&counters[strand.index % bound_counters].lower, unlit);
  }
};

/// One thread mends a line: it only looks at a word for each 64 live pixels.
struct Repair {
  Lines<float> lines;
  LinePlace place;
  const DeadPixels::Word* dead;
  float blank;

  __device__ void operator()(const Strand& strand) const {
    if (strand.index % Strand::strands != 0) return;
    const std::size_t row = place.along(Pattern::sinogram, strand);
    DeadPixels{dead + row * DeadPixels::words_for(lines.columns), lines.columns}.repair(
        lines.at(strand.slice, strand.line), blank);
  }
};

class TransmissionFinder : public CountingDeviceMethod {
 public:
  explicit TransmissionFinder(const TransmissionRecipe& recipe)
      : recipe_(recipe),
        pixels_(recipe.shape.rows * recipe.shape.columns),
        words_(DeadPixels::words_for(recipe.shape.columns)) {}

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    DeviceFootprint footprint = unlit_.footprint();
    footprint.tables += bytes_for<float>(pixels_) + bytes_for<float>(recipe_.flats * pixels_) +
                        2 * bytes_for<float>(recipe_.shape.angles) +
                        bytes_for<DeadPixels::Word>(recipe_.shape.rows * words_);
    return footprint;
  }

  void start(Arena& tables, DeviceContext& context) override {
    dark_ = context.upload(tables, context.references.dark);
    flats_ = context.upload(tables, context.references.flat);
    if (recipe_.flats > 1) moments_ = context.upload(tables, context.references.moments);
    if (!context.references.gains.empty()) gains_ = context.upload(tables, context.references.gains);
    if (recipe_.transmission.has_flat) mark_dead_pixels(tables, context);
    unlit_.start(tables, context);
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    transmit(input, output, context.stream, unlit_.data());
  }

  void run_on_halo(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    transmit(input, output, context.stream, nullptr);
  }

  void finish(DeviceContext& context) override {
    const OnBounds all = context.reducer.all_reduce(unlit_.reduce(context));
    if (const auto warning = recipe_.warning(all.lower, dead_pixels_)) context.reporter.warn(*warning);
  }

 private:
  void transmit(const ConstBlock& input, const Block& output, Stream& stream, OnBounds* counters) const {
    const LinePlace place{input.pattern, input.slices.begin};
    for_each_strand(input, stream,
                    Transmit{Lines<const float>(input), Lines<float>(output), place, dark_, flats_, pixels_,
                             moments_, gains_, recipe_.transmission, counters});
    if (dead_ == nullptr) return;
    for_each_strand(input, stream, Repair{Lines<float>(output), place, dead_, recipe_.transmission.of_air()});
  }

  /// A row at a time, since the host has no memory planned for them.
  void mark_dead_pixels(Arena& tables, DeviceContext& context) {
    DeadPixels::Word* const dead = tables.take<DeadPixels::Word>(recipe_.shape.rows * words_).data();
    std::vector<DeadPixels::Word> bits(words_);
    DeadCount count;
    for (std::size_t row = 0; row < recipe_.shape.rows; ++row) {
      count.merge(find_dead_pixels(context.references, row, recipe_.shape.columns, bits));
      context.stream.upload(dead + row * words_, bits.data(), words_ * sizeof(DeadPixels::Word));
      context.stream.finish();
    }
    dead_pixels_ = count.pixels;
    if (count.pixels > 0) dead_ = dead;
    if (const auto warning = count.warning(recipe_.shape)) context.reporter.warn(*warning);
  }

  TransmissionRecipe recipe_;
  std::size_t pixels_;
  std::size_t words_;
  const float* dark_ = nullptr;
  const float* flats_ = nullptr;
  const float* moments_ = nullptr;
  const float* gains_ = nullptr;
  const DeadPixels::Word* dead_ = nullptr;
  std::size_t dead_pixels_ = 0;
  PartialTotals<OnBounds> unlit_{bound_counters};
};

const DeviceRegistration<FlatFieldRecipe, FlatField> flat_field;
const DeviceRegistration<TransmissionRecipe, TransmissionFinder> own_flat_field;

}  // namespace
}  // namespace sinoflow::cuda
