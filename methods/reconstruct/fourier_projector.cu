// The transpose of fourier_backprojector.cu: a slice is padded and transformed, each polar sample is gathered
// from its 4 x 4 cells, and pairs of lines are transformed back.
#include "kernels/projectors/line_pairs.cuh"
#include "methods/reconstruct/fourier_projector.cuh"
#include "methods/reconstruct/gridding.cuh"
#include "runtime/device/cuda/launch.cuh"

namespace sinoflow::methods {

/// The row or column of the slice that one of the grid holds. The padding has no gain.
struct alignas(8) CellSource {
  unsigned index;
  float gain;
};

struct alignas(16) SampledRay {
  /// The cells from one bin to the next. `across` is never negative.
  float across;
  float down;
  /// On the two parts of a sample, with the 2 for the conjugate that the backprojector adds.
  Phasor factors;
};

namespace {

constexpr unsigned block_threads = 256;
constexpr unsigned block_pairs = block_threads / warp_size;
constexpr int taps = GriddingWindow::narrow;

/// A block for each row of the grid.
__global__ void pad_slice(ConstPlanes slice, const CellSource* rows, const CellSource* columns, Planes grid) {
  const CellSource row = rows[blockIdx.x];
  const float* __restrict__ const from = slice.line(0, row.index);
  float* __restrict__ const to = grid.line(0, blockIdx.x);
#pragma unroll 4
  for (unsigned x = threadIdx.x; x < grid.columns; x += block_threads) {
    const CellSource column = columns[x];
    const float gain = row.gain * column.gain;
    to[x] = gain == 0 ? 0 : from[column.index] * gain;
  }
}

/// The half of a real image's spectrum.
struct HalfSpectrum {
  /// For frequencies less than a period outside it.
  __device__ float2 at(int across, int down) const {
    const bool is_opposite = across < 0 || 2 * across > length;
    const int x = across < 0 ? -across : is_opposite ? length - across : across;
    const int y = is_opposite ? -down : down;
    const float2 value =
        __ldg(data + static_cast<std::size_t>(y < 0 ? y + height : y) * (length / 2 + 1) + x);
    return make_float2(value.x, is_opposite ? -value.y : value.y);
  }

  const float2* data;
  int length;
  int height;
};

__device__ __forceinline__ float2 sample(const HalfSpectrum& spectrum, const GriddingWindow& window,
                                         const SampledRay& ray, float bin) {
  const float across = bin * ray.across;
  const float down = bin * ray.down;
  const int left = static_cast<int>(across) - 1;
  const int top = static_cast<int>(floorf(down)) - 1;
  float weights[taps];
#pragma unroll
  for (int n = 0; n < taps; ++n)
    weights[n] = gridding_weight<taps>(window, across - static_cast<float>(left + n));
  float2 sum{};
#pragma unroll
  for (int row = 0; row < taps; ++row) {
    const float of_row = gridding_weight<taps>(window, down - static_cast<float>(top + row));
#pragma unroll
    for (int n = 0; n < taps; ++n) {
      const float2 cell = spectrum.at(left + n, top + row);
      sum = make_float2(fmaf(cell.x, of_row * weights[n], sum.x), fmaf(cell.y, of_row * weights[n], sum.y));
    }
  }
  return make_float2(sum.x * ray.factors.re, sum.y * ray.factors.im);
}

/// A thread for each pair of angles and bin. A block's warps have neighbouring pairs, which mostly share
/// cells.
__global__ void __launch_bounds__(block_threads, 2)
    sample_pairs(HalfSpectrum spectrum, GriddingWindow window, const SampledRay* rays, const Phasor* response,
                 LinePairs lines) {
  const unsigned pair = blockIdx.x * block_pairs + threadIdx.y;
  const unsigned bin = blockIdx.y * warp_size + threadIdx.x;
  if (pair >= lines.pairs || bin > lines.length / 2) return;
  const Phasor factor = response[bin];
  const auto filtered = [&](unsigned angle) {
    const float2 value = sample(spectrum, window, rays[angle], static_cast<float>(bin));
    return make_float2(value.x * factor.re + value.y * factor.im, value.y * factor.re - value.x * factor.im);
  };
  const float2 even = filtered(2 * pair);
  const float2 odd = filtered(2 * pair + 1);
  float2* const line = lines.line(pair, 0);
  if (bin == 0 || bin == lines.length - bin) {
    line[bin] = make_float2(2 * even.x, 2 * odd.x);
  } else {
    line[bin] = make_float2(even.x - odd.y, even.y + odd.x);
    line[lines.length - bin] = make_float2(even.x + odd.y, odd.x - even.y);
  }
}

std::vector<CellSource> sources_of_cells(const AxisSpec& axis, const GriddingWindow& window) {
  std::vector<CellSource> table(axis.cells);
  for (unsigned voxel = 0; voxel < axis.voxels; ++voxel)
    table[axis.source(voxel)] = {voxel, axis.gain(voxel, window)};
  return table;
}

}  // namespace

DeviceFourierProjector::DeviceFourierProjector(const FourierSpec& spec)
    : spec_(spec),
      grid_{.kind = FftShape::Kind::real_to_complex, .length = spec.across.cells, .height = spec.down.cells},
      lines_{.length = spec.padding.length, .count = divide_up(spec.angles.size(), 2)} {}

DeviceFootprint DeviceFourierProjector::footprint() const {
  return {.tables = bytes_for<CellSource>(grid_.height) + bytes_for<CellSource>(grid_.length) +
                    bytes_for<SampledRay>(2 * lines_.count) + bytes_for<Phasor>(spec_.bins()),
          .scratch = bytes_for<float2>(spectrum_cells()) +
                     std::max(PlaneShape{grid_.height, grid_.length}.bytes(1) + Fft::scratch_bytes(grid_),
                              bytes_for<float2>(lines_.count * lines_.length) + Fft::scratch_bytes(lines_))};
}

void DeviceFourierProjector::start(Arena& tables, DeviceContext& context) {
  rows_ = context.upload(tables, sources_of_cells(spec_.down, spec_.window));
  columns_ = context.upload(tables, sources_of_cells(spec_.across, spec_.window));
  const std::vector<float> weights = spec_.weight_table();
  std::vector<SampledRay> rays(2 * lines_.count);
  for (unsigned angle = 0; angle < weights.size(); ++angle) {
    const Ray ray = spec_.ray(angle);
    rays[angle] = {
        ray.rows_per_bin, ray.cells_per_bin, {2 * weights[angle], 2 * weights[angle] * spec_.turn(angle)}};
  }
  rays_ = context.upload(tables, rays);
  response_ = context.upload(tables, spec_.response_table());
  grid_fft_.emplace(grid_);
  line_fft_.emplace(lines_);
}

void DeviceFourierProjector::run(const ConstPlanes& slices, const Planes& sinograms, Arena scratch,
                                 Stream& stream) const {
  float2* const spectrum = scratch.take<float2>(spectrum_cells()).data();
  Arena for_grid = scratch;
  const Planes grid = PlaneShape{grid_.height, grid_.length}.take(for_grid, 1);
  const LinePairs lines{scratch.take<float2>(lines_.count * lines_.length).data(), 0, lines_.count,
                        lines_.length, 0};
  const Launch samples{{blocks_for(lines.pairs, block_pairs), blocks_for(spec_.bins(), warp_size)},
                       {warp_size, block_pairs}};
  for (std::size_t slice = 0; slice < slices.slices; ++slice) {
    launch(pad_slice, {static_cast<unsigned>(grid.lines), block_threads}, stream,
           slices.slices_in({slice, slice + 1}), rows_, columns_, grid);
    grid_fft_->forward(grid.data, spectrum, for_grid, stream);
    launch(sample_pairs, samples, stream,
           HalfSpectrum{spectrum, static_cast<int>(grid.columns), static_cast<int>(grid.lines)}, spec_.window,
           rays_, response_, lines);
    line_fft_->inverse(lines.data, lines.data, scratch, stream);
    store_line_pairs(lines, sinograms.slices_in({slice, slice + 1}), stream);
  }
}

}  // namespace sinoflow::methods
