// The line methods on the device. They share a file because Thrust is slow to compile.
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

#include <algorithm>

#include "methods/lines/line_recipes.hpp"
#include "methods/lines/partial_totals.cuh"
#include "methods/prep/dead_pixels.hpp"
#include "methods/statistics/tally.hpp"
#include "runtime/cuda/launch.cuh"

namespace sinoflow::cuda {
namespace {

/// Loads that a thread has under way at once. The compiler cannot arrange that where output may be input.
constexpr unsigned loads_in_flight = 4;

/// A block as a kernel sees it, with slices counted from its first.
template <class T>
struct Lines {
  T* data;
  std::size_t per_slice;
  std::size_t columns;
  std::size_t slice_stride;

  template <class Byte>
  explicit Lines(const BasicBlock<Byte>& block)
      : data(reinterpret_cast<T*>(block.data)),
        per_slice(block.lines),
        columns(block.columns),
        slice_stride(block.slice_stride / sizeof(T)) {}

  __device__ T* at(std::size_t slice, std::size_t line) const {
    return data + slice * slice_stride + line * columns;
  }
};

/// One thread's share of a transform: every `strands`-th value of a line, so that a warp reads neighbours.
struct Strand {
  static constexpr unsigned strands = 128;

  std::size_t index;
  std::size_t slice;
  std::size_t line;

  /// Calls `put(x, get(x))` for each of its columns.
  template <class Get, class Put>
  __device__ void along(std::size_t columns, Get get, Put put) const {
    std::size_t x = index % strands;
    for (; x + (loads_in_flight - 1) * strands < columns; x += loads_in_flight * strands) {
      decltype(get(x)) values[loads_in_flight];
      for (unsigned i = 0; i < loads_in_flight; ++i) values[i] = get(x + i * strands);
      for (unsigned i = 0; i < loads_in_flight; ++i) put(x + i * strands, values[i]);
    }
    for (; x < columns; x += strands) put(x, get(x));
  }
};

template <class Work>
struct OnStrand {
  Work work;
  std::size_t lines_per_slice;

  __device__ void operator()(std::size_t index) const {
    const std::size_t line = index / Strand::strands;
    work(Strand{index, line / lines_per_slice, line % lines_per_slice});
  }
};

/// Thrust needs no temporaries for this.
template <class Work>
void for_each_strand(const ConstBlock& block, Stream& stream, const Work& work) {
  const std::size_t count = block.slices.size() * block.lines * Strand::strands;
  with_thrust(stream, Arena(), [count, task = OnStrand<Work>{work, block.lines}](auto policy) {
    thrust::for_each_n(policy, thrust::counting_iterator<std::size_t>(0), count, task);
  });
}

/// For maths that needs nothing but the value.
template <class Output, class Maths>
struct Transform {
  Lines<const float> input;
  Lines<Output> output;
  Maths maths;

  __device__ void operator()(const Strand& strand) const {
    const float* const from = input.at(strand.slice, strand.line);
    Output* const to = output.at(strand.slice, strand.line);
    strand.along(
        input.columns, [&](std::size_t x) { return from[x]; },
        [&](std::size_t x, float value) { to[x] = static_cast<Output>(maths(value)); });
  }
};

template <class Output, class Maths>
void transform(const ConstBlock& input, const Block& output, Stream& stream, const Maths& maths) {
  for_each_strand(input, stream,
                  Transform<Output, Maths>{Lines<const float>(input), Lines<Output>(output), maths});
}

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

class FlatField : public DeviceMethod {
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
    for_each_strand(input, context.stream,
                    Correct{Lines<const float>(input),
                            Lines<float>(output),
                            dark_,
                            flat_,
                            {input.pattern, input.slices.begin},
                            recipe_.correction,
                            on_bounds_.data()});
  }

  void finish(DeviceContext& context) override {
    if (!recipe_.watches_bounds) return;
    const OnBounds all = on_bounds_.reduce(context);
    for (const std::string& warning : recipe_.warnings({all.upper, all.lower})) context.outlet.warn(warning);
  }

 private:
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
  Transmission transmission;

  __device__ void operator()(const Strand& strand) const {
    const float* const from = input.at(strand.slice, strand.line);
    float* const to = output.at(strand.slice, strand.line);
    const std::size_t offset = place.along(Pattern::sinogram, strand) * input.columns;
    const float moment = moments == nullptr ? 0 : moments[place.along(Pattern::projection, strand)];
    const FlatBlend blend = FlatBlend::at(moment, flats + offset, pixels);
    strand.along(
        input.columns,
        [&](std::size_t x) {
          return Pixel{from[x], dark[offset + x], blend.of(blend.earlier[x], blend.later[x])};
        },
        [&](std::size_t x, const Pixel& pixel) {
          to[x] = transmission.of<OneLane>(pixel.value, pixel.dark, pixel.flat);
        });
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

class TransmissionFinder : public DeviceMethod {
 public:
  explicit TransmissionFinder(const TransmissionRecipe& recipe)
      : recipe_(recipe),
        pixels_(recipe.shape.rows * recipe.shape.columns),
        words_(DeadPixels::words_for(recipe.shape.columns)) {}

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    return {.tables = bytes_for<float>(pixels_) + bytes_for<float>(recipe_.flats * pixels_) +
                      bytes_for<float>(recipe_.shape.angles) +
                      bytes_for<DeadPixels::Word>(recipe_.shape.rows * words_)};
  }

  void start(Arena& tables, DeviceContext& context) override {
    dark_ = context.upload(tables, context.references.dark);
    flats_ = context.upload(tables, context.references.flat);
    if (recipe_.flats > 1) moments_ = context.upload(tables, context.references.moments);
    if (recipe_.transmission.has_flat) mark_dead_pixels(tables, context);
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    const LinePlace place{input.pattern, input.slices.begin};
    for_each_strand(input, context.stream,
                    Transmit{Lines<const float>(input), Lines<float>(output), place, dark_, flats_, pixels_,
                             moments_, recipe_.transmission});
    if (dead_ == nullptr) return;
    for_each_strand(input, context.stream,
                    Repair{Lines<float>(output), place, dead_, recipe_.transmission.of_air()});
  }

 private:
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
    if (count.pixels > 0) dead_ = dead;
    if (const auto warning = count.warning(recipe_.shape)) context.outlet.warn(*warning);
  }

  TransmissionRecipe recipe_;
  std::size_t pixels_;
  std::size_t words_;
  const float* dark_ = nullptr;
  const float* flats_ = nullptr;
  const float* moments_ = nullptr;
  const DeadPixels::Word* dead_ = nullptr;
};

struct NegativeLogarithm {
  __device__ float operator()(float value) const { return negative_logarithm<OneLane>(value); }
};

class MinusLog : public DeviceMethod {
 public:
  explicit MinusLog(const MinusLogRecipe& /*recipe*/) {}

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    transform<float>(input, output, context.stream, NegativeLogarithm{});
  }
};

struct Rescale {
  Rescaling rescaling;

  __device__ double operator()(double value) const { return rescaling.of(value); }
};

class RescaleToInt : public DeviceMethod {
 public:
  explicit RescaleToInt(const RescaleRecipe& recipe)
      : rescale_{recipe.rescaling}, side_outputs_(recipe.side_outputs) {}

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    if (output.dtype == DType::u8) return transform<std::uint8_t>(input, output, context.stream, rescale_);
    if (output.dtype == DType::u16) return transform<std::uint16_t>(input, output, context.stream, rescale_);
    transform<std::uint32_t>(input, output, context.stream, rescale_);
  }

  void finish(DeviceContext& context) override {
    for (const Value::Entry& entry : side_outputs_) context.outlet.publish(entry.key, entry.value);
  }

 private:
  Rescale rescale_;
  Value::Map side_outputs_;
};

template <class Maths>
struct OnOneLane {
  Maths maths;

  __device__ float operator()(float value) const { return maths.template of<OneLane>(value); }
};

/// For a method whose maths is all of its recipe.
template <class Output, class Maths>
class ValueByValue : public DeviceMethod {
 public:
  explicit ValueByValue(const Maths& maths) : maths_{maths} {}

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    transform<Output>(input, output, context.stream, maths_);
  }

 private:
  OnOneLane<Maths> maths_;
};

struct DivideByAir {
  Lines<const float> input;
  Lines<float> output;
  AirAtEnds air;

  __device__ void operator()(const Strand& strand) const {
    const float* const from = input.at(strand.slice, strand.line);
    float* const to = output.at(strand.slice, strand.line);
    const Ramp ramp = air.ramp(from, input.columns);
    strand.along(
        input.columns, [&](std::size_t x) { return from[x]; },
        [&](std::size_t x, float value) { to[x] = ramp.divide(value, static_cast<float>(x)); });
  }
};

class NormalizeBackground : public DeviceMethod {
 public:
  explicit NormalizeBackground(const AirAtEnds& air) : air_(air) {}

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    for_each_strand(input, context.stream,
                    DivideByAir{Lines<const float>(input), Lines<float>(output), air_});
  }

 private:
  AirAtEnds air_;
};

template <class T>
struct CountZeros {
  Lines<const T> input;
  Census* census;

  __device__ void operator()(const Strand& strand) const {
    const T* const from = input.at(strand.slice, strand.line);
    unsigned long long zeros = 0;
    strand.along(
        input.columns, [&](std::size_t x) { return from[x]; },
        [&](std::size_t /*x*/, T value) { zeros += value == 0 ? 1 : 0; });
    if (zeros > 0) atomicAdd(&census->zeros, zeros);
  }
};

class DataChecker : public DeviceMethod {
 public:
  explicit DataChecker(CheckRecipe recipe) : recipe_(std::move(recipe)) {}

  DeviceFootprint footprint(std::size_t /*batch*/) const override { return {.tables = bytes_for<Census>(1)}; }

  void start(Arena& tables, DeviceContext& context) override {
    census_ = tables.take<Census>(1).data();
    context.stream.clear(census_, sizeof(Census));
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    if (recipe_.repairs) return context.stream.zero_non_finite(output, census_);
    if (!recipe_.watches_zeros) return;
    with_type(input.dtype, [&]<class T>(T) {
      for_each_strand(input, context.stream, CountZeros<T>{Lines<const T>(input), census_});
    });
  }

  void finish(DeviceContext& context) override {
    for (const std::string& warning : recipe_.warnings(context.download(census_, 1).front()))
      context.outlet.warn(warning);
  }

 private:
  CheckRecipe recipe_;
  Census* census_ = nullptr;
};

constexpr unsigned tallying_threads = 128;

/// A warp adds up a line in an order that depends on its length alone, and has a tally of its own.
template <class T>
__global__ void __launch_bounds__(tallying_threads)
    tally_lines(Lines<const T> input, std::size_t lines, Tally* tallies, std::size_t warps) {
  using Value = std::conditional_t<std::is_integral_v<T>, unsigned, float>;
  using Sum = std::conditional_t<std::is_integral_v<T>, unsigned long long, double>;
  constexpr unsigned together = 2 * loads_in_flight;
  const auto counted = [](Value value) {
    if constexpr (!std::is_integral_v<T>) value = finite_or_zero<OneLane>(value);
    return value;
  };

  const std::size_t warp = (blockIdx.x * tallying_threads + threadIdx.x) / warp_size;
  const unsigned lane = threadIdx.x % warp_size;
  if (warp >= warps) return;
  for (std::size_t line = warp; line < lines; line += warps) {
    const T* const from = input.at(line / input.per_slice, line % input.per_slice);
    Value low = counted(from[0]);
    Value high = low;
    Sum sum = 0;
    const auto cover = [&](Value other_low, Value other_high, Sum other_sum) {
      low = other_low < low ? other_low : low;
      high = other_high > high ? other_high : high;
      sum += other_sum;
    };
    std::size_t x = lane;
    for (; x + (together - 1) * warp_size < input.columns; x += together * warp_size) {
      Value values[together];
      for (unsigned i = 0; i < together; ++i) values[i] = counted(from[x + i * warp_size]);
      for (const Value value : values) cover(value, value, value);
    }
    for (; x < input.columns; x += warp_size) cover(counted(from[x]), counted(from[x]), counted(from[x]));
    for (unsigned distance = warp_size / 2; distance > 0; distance /= 2) {
      const Value other_low = __shfl_xor_sync(whole_warp, low, distance);
      const Value other_high = __shfl_xor_sync(whole_warp, high, distance);
      cover(other_low, other_high, __shfl_xor_sync(whole_warp, sum, distance));
    }
    if (lane == 0) tallies[warp].add_line(low, high, static_cast<double>(sum));
  }
}

class CalculateStats : public DeviceMethod {
 public:
  explicit CalculateStats(const StatisticsRecipe& recipe)
      : voxels_(recipe.shape.voxels()),
        tallies_(std::min(std::max(recipe.shape.angles, recipe.shape.rows) * 2, enough_warps)) {}

  DeviceFootprint footprint(std::size_t /*batch*/) const override { return tallies_.footprint(); }

  void start(Arena& tables, DeviceContext& context) override { tallies_.start(tables, context); }

  void run(const ConstBlock& input, const Block& /*output*/, DeviceContext& context) override {
    const std::size_t lines = input.slices.size() * input.lines;
    const std::size_t warps = std::min(lines, tallies_.count());
    const Launch shape{.grid = blocks_for(warps * warp_size, tallying_threads), .block = tallying_threads};
    with_type(input.dtype, [&]<class T>(T) {
      launch(tally_lines<T>, shape, context.stream, Lines<const T>(input), lines, tallies_.data(), warps);
    });
  }

  void finish(DeviceContext& context) override {
    context.outlet.publish("glob_stats", tallies_.reduce(context).glob_stats(voxels_));
  }

 private:
  /// They have 4 MiB of loads under way, which keeps an H100's memory busy.
  static constexpr std::size_t enough_warps = 4096;

  std::size_t voxels_;
  PartialTotals<Tally> tallies_;
};

const DeviceRegistration<FlatFieldRecipe, FlatField> flat_field;
const DeviceRegistration<TransmissionRecipe, TransmissionFinder> own_flat_field;
const DeviceRegistration<MinusLogRecipe, MinusLog> minus_log;
const DeviceRegistration<RescaleRecipe, RescaleToInt> rescale_to_int;
const DeviceRegistration<Substitution, ValueByValue<float, Substitution>> substitution;
const DeviceRegistration<Threshold, ValueByValue<std::uint8_t, Threshold>> binary_thresholding;
const DeviceRegistration<AirAtEnds, NormalizeBackground> normalize_bg;
const DeviceRegistration<CheckRecipe, DataChecker> data_checker;
const DeviceRegistration<StatisticsRecipe, CalculateStats> calculate_stats;

}  // namespace
}  // namespace sinoflow::cuda
