// The small line methods on the device. They share a file because Thrust is slow to compile.
#include "kernels/lines/strands.cuh"
#include "methods/correct/line_recipes.hpp"
#include "runtime/device/cuda/launch.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::cuda {
namespace {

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
    for (const Value::Entry& entry : side_outputs_) context.reporter.publish(entry.key, entry.value);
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
  ValueCounts* value_counts;

  __device__ void operator()(const Strand& strand) const {
    const T* const from = input.at(strand.slice, strand.line);
    unsigned long long zeros = 0;
    strand.along(
        input.columns, [&](std::size_t x) { return from[x]; },
        [&](std::size_t /*x*/, T value) { zeros += value == 0 ? 1 : 0; });
    if (zeros > 0) atomicAdd(&value_counts->zeros, zeros);
  }
};

class DataChecker : public CountingDeviceMethod {
 public:
  explicit DataChecker(CheckRecipe recipe) : recipe_(std::move(recipe)) {}

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    return {.tables = bytes_for<ValueCounts>(2)};
  }

  void start(Arena& tables, DeviceContext& context) override {
    value_counts_ = tables.take<ValueCounts>(2).data();
    context.stream.clear(value_counts_, 2 * sizeof(ValueCounts));
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    if (recipe_.repairs) return context.stream.zero_non_finite(output, value_counts_);
    if (!recipe_.watches_zeros) return;
    with_type(input.dtype, [&]<class T>(T) {
      for_each_strand(input, context.stream, CountZeros<T>{Lines<const T>(input), value_counts_});
    });
  }

  void run_on_halo(const ConstBlock& /*input*/, const Block& output, DeviceContext& context) override {
    if (recipe_.repairs) context.stream.zero_non_finite(output, value_counts_ + 1);
  }

  void finish(DeviceContext& context) override {
    for (const std::string& warning :
         recipe_.warnings(context.reducer.all_reduce(context.download(value_counts_, 1).front())))
      context.reporter.warn(warning);
  }

 private:
  CheckRecipe recipe_;
  /// A second one takes what is found in a halo, and is never read.
  ValueCounts* value_counts_ = nullptr;
};

const DeviceRegistration<MinusLogRecipe, MinusLog> minus_log;
const DeviceRegistration<RescaleRecipe, RescaleToInt> rescale_to_int;
const DeviceRegistration<Substitution, ValueByValue<float, Substitution>> substitution;
const DeviceRegistration<Threshold, ValueByValue<std::uint8_t, Threshold>> binary_thresholding;
const DeviceRegistration<AirAtEnds, NormalizeBackground> normalize_bg;
const DeviceRegistration<CheckRecipe, DataChecker> data_checker;

}  // namespace
}  // namespace sinoflow::cuda
