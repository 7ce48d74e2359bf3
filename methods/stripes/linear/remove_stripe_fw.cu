// As on the host, but that the damping is a sum of the few waves that it touches: the levels have awkward
// lengths for a transform.
#include "methods/stripes/linear/angle_waves.cuh"

namespace sinoflow::methods {
namespace {

struct Taps {
  const float* weights = nullptr;
  unsigned count = 0;
};

struct Analysed {
  __device__ float operator()(std::size_t slice, std::size_t line, std::size_t column) const {
    const PlaneLine samples = from.through(slice, line, column);
    float sum = 0;
    for (unsigned tap = 0; tap < taps.count; ++tap) {
      const std::size_t sample = analysed_sample(from.place(line, column), tap, length) - before;
      if (sample < samples.length) sum = fmaf(samples(sample), taps.weights[tap], sum);
    }
    return sum;
  }

  AlongAxis from;
  Taps taps;
  /// The samples lie between zeros, from `before` on.
  std::size_t length;
  std::size_t before = 0;
};

/// On top of `base`, if that has memory.
struct Synthesised {
  __device__ float operator()(std::size_t slice, std::size_t line, std::size_t column) const {
    const PlaneLine band = from.through(slice, line, column);
    const std::size_t sample = before + from.place(line, column);
    float sum = 0;
    for (unsigned step = 0; step < taps.count / 2; ++step)
      sum = fmaf(band(sample / 2 + step), taps.weights[synthesising_tap(sample, step, taps.count)], sum);
    return base.data == nullptr ? sum : sum + base(slice, line, column);
  }

  AlongAxis from;
  Taps taps;
  ConstPlanes base;
  std::size_t before = 0;
};

class DeviceRemoveStripeFw : public DeviceMethod {
 public:
  explicit DeviceRemoveStripeFw(WaveletDampingSpec spec) : spec_(std::move(spec)) {}

  /// The later levels of one sinogram are too few threads for a card.
  std::size_t lanes() const override { return 16; }

  DeviceFootprint footprint(std::size_t batch) const override {
    DeviceFootprint total{.tables = 4 * bytes_for<float>(wavelet().taps())};
    Bytes passing = 0;
    for (const WaveletStep& step : spec_.steps) {
      total.tables += WaveTables::bytes(waves_of(step));
      total.scratch += 2 * band_of(step).bytes(batch);
      passing = std::max(
          passing, PlaneShape{step.band_lines(), std::max(step.columns, step.band_columns())}.bytes(batch));
    }
    total.scratch += passing;
    return total;
  }

  void start(Arena& tables, DeviceContext& context) override {
    const auto upload = [&](float (Wavelet::*weight)(std::size_t) const) {
      std::vector<float> weights(wavelet().taps());
      for (std::size_t tap = 0; tap < weights.size(); ++tap) weights[tap] = (wavelet().*weight)(tap);
      return Taps{context.upload(tables, weights), static_cast<unsigned>(weights.size())};
    };
    low_analysis_ = upload(&Wavelet::low_analysis);
    high_analysis_ = upload(&Wavelet::high_analysis);
    low_synthesis_ = upload(&Wavelet::low_synthesis);
    high_synthesis_ = upload(&Wavelet::high_synthesis);
    waves_.clear();
    for (const WaveletStep& step : spec_.steps) {
      const auto gain = [&](std::size_t bin) { return spec_.change(bin, step.band_lines()); };
      waves_.push_back(WaveTables::of(waves_of(step), gain, tables, context));
    }
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    add_changes(0, planes_of<float>(input), planes_of<float>(output), context.scratch, context.stream);
  }

 private:
  const Wavelet& wavelet() const { return *spec_.steps.front().wavelet; }
  AngleWaves waves_of(const WaveletStep& step) const { return {step.next().lines, spec_.highest}; }
  static PlaneShape band_of(const WaveletStep& step) { return {step.band_lines(), step.band_columns()}; }

  /// `result` gets what this level and the later ones add to `image`, and at the first level the image too.
  void add_changes(std::size_t level, const ConstPlanes& image, const Planes& result, Arena scratch,
                   Stream& stream) const {
    const WaveletStep& step = spec_.steps[level];
    const Planes low = band_of(step).take(scratch, image.slices);
    const Planes detail = band_of(step).take(scratch, image.slices);
    const auto passing = [&](PlaneShape shape) {
      Arena memory = scratch;
      return shape.take(memory, image.slices);
    };
    const Planes halfway = passing({step.band_lines(), step.columns});
    generate(halfway, Analysed{{image, true}, low_analysis_, step.lines.length, step.lines.before}, stream);
    generate(low, Analysed{{halfway, false}, low_analysis_, step.columns}, stream);
    generate(detail, Analysed{{halfway, false}, high_analysis_, step.columns}, stream);

    const Planes profiles = passing({waves_[level].waves.count(), detail.columns});
    generate(profiles, WaveProfiles{detail, waves_[level]}, stream);
    generate(detail, SumOfWaves{profiles, waves_[level]}, stream);

    const bool has_next = level + 1 < spec_.steps.size();
    if (has_next) add_changes(level + 1, low, low, scratch, stream);
    generate(halfway, Synthesised{{detail, false}, high_synthesis_}, stream);
    if (has_next) generate(halfway, Synthesised{{low, false}, low_synthesis_, halfway}, stream);
    generate(
        result,
        Synthesised{{halfway, true}, low_synthesis_, level == 0 ? image : ConstPlanes{}, step.lines.before},
        stream);
  }

  WaveletDampingSpec spec_;
  Taps low_analysis_;
  Taps high_analysis_;
  Taps low_synthesis_;
  Taps high_synthesis_;
  std::vector<WaveTables> waves_;
};

const DeviceRegistration<WaveletDampingSpec, DeviceRemoveStripeFw> registration;

}  // namespace
}  // namespace sinoflow::methods
