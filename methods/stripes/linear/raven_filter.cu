#include "kernels/projectors/slice_groups.cuh"
#include "methods/stripes/linear/angle_waves.cuh"
#include "runtime/device/cuda/fft.cuh"

namespace sinoflow::methods {
namespace {

struct PaddedProfiles {
  __device__ float2 operator()(std::size_t slice, std::size_t wave, std::size_t place) const {
    const std::optional<std::size_t> column = columns.sample_at(place);
    return make_float2(column ? profiles(slice, wave, *column) : 0, 0);
  }

  ConstPlanes profiles;
  PaddedAxis columns;
};

struct FilteredSpectra {
  __device__ float2 operator()(std::size_t slice, std::size_t wave, std::size_t bin) const {
    const float2 a = spectra(slice, wave, bin);
    const float2 b = response[bin];
    return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
  }

  BasicPlanes<float2> spectra;
  const float2* response;
};

struct RealParts {
  __device__ float operator()(std::size_t slice, std::size_t wave, std::size_t column) const {
    return lines(slice, wave, column).x;
  }

  BasicPlanes<float2> lines;
};

class DeviceRavenFilter : public DeviceMethod {
 public:
  explicit DeviceRavenFilter(const RavenSpec& spec)
      : spec_(spec),
        profiles_{spec.waves.count(), spec.columns.size},
        lines_{.length = spec.columns.length, .count = profiles_.lines} {}

  /// The profiles of one sinogram are too few threads for a card.
  std::size_t lanes() const override { return 16; }

  DeviceFootprint footprint(std::size_t batch) const override {
    return {WaveTables::bytes(spec_.waves) + bytes_for<float2>(lines_.length),
            profiles_.bytes(batch) + bytes_for<float2>(batch * slice_stride()) + Fft::scratch_bytes(lines_)};
  }

  void start(Arena& tables, DeviceContext& context) override {
    waves_ = WaveTables::of(
        spec_.waves, [](std::size_t) { return 1; }, tables, context);
    std::vector<float2> response(lines_.length);
    for (std::size_t bin = 0; bin < response.size(); ++bin) {
      const std::complex<float> factor(spec_.change(bin) / static_cast<double>(response.size()));
      response[bin] = make_float2(factor.real(), factor.imag());
    }
    response_ = context.upload(tables, response);
    fft_.emplace(lines_);
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    const std::size_t slices = input.slices.size();
    Stream& stream = context.stream;
    const Planes profiles = profiles_.take(context.scratch, slices);
    const BasicPlanes<float2> lines{context.scratch.take<float2>(slices * slice_stride()).data(), slices,
                                    lines_.count, lines_.length, slice_stride()};
    generate(profiles, WaveProfiles{planes_of<float>(input), waves_}, stream);
    generate(lines, PaddedProfiles{profiles, spec_.columns}, stream);
    for (std::size_t slice = 0; slice < slices; ++slice)
      fft_->forward(lines.line(slice, 0), lines.line(slice, 0), context.scratch, stream);
    generate(lines, FilteredSpectra{lines, response_}, stream);
    for (std::size_t slice = 0; slice < slices; ++slice)
      fft_->inverse(lines.line(slice, 0), lines.line(slice, 0), context.scratch, stream);
    generate(profiles, RealParts{lines.columns_in({spec_.columns.before, lines.columns})}, stream);
    generate(planes_of<float>(output), SumOfWaves{profiles, waves_, planes_of<float>(input)}, stream);
  }

 private:
  std::size_t slice_stride() const { return plane_stride(lines_.count * lines_.length); }

  RavenSpec spec_;
  PlaneShape profiles_;
  FftShape lines_;
  std::optional<Fft> fft_;
  WaveTables waves_;
  const float2* response_ = nullptr;
};

const DeviceRegistration<RavenSpec, DeviceRavenFilter> registration;

}  // namespace
}  // namespace sinoflow::methods
