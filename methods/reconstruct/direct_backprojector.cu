// A block makes a square tile of up to four slices, with its sums in registers. For a few angles at a time it
// copies the bins that the tile sees to shared memory, with the slices side by side, so that one load serves
// them all. The limit is then shared memory's bandwidth, at 8 bytes an update. Any 8 neighbouring lanes read
// at most 8 neighbouring bins, so there are no bank conflicts at any angle.
#include <cmath>
#include <optional>

#include "kernels/projectors/backprojection.hpp"
#include "kernels/projectors/line_pairs.cuh"
#include "methods/reconstruct/direct_backprojector.cuh"
#include "runtime/device/cuda/fft.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {
namespace {

constexpr unsigned tile_side = warp_size;
constexpr unsigned block_threads = 256;
/// Enough that some add while the others wait for their windows.
constexpr unsigned resident_blocks = 4;
constexpr unsigned rows_per_thread = tile_side * tile_side / block_threads;
/// The tile's diagonal, and a bin at either end for rounding.
constexpr unsigned window_bins = 48;
constexpr unsigned angles_at_once = 16;
static_assert(angles_at_once * window_bins % block_threads == 0 && block_threads % angles_at_once == 0);

/// A projection for a tile's voxels, from the middle between the first two bins of its window.
struct alignas(16) Placement {
  float origin;
  float per_column;
  float per_row;
  int first_bin;
};

/// Once for a whole tile, so it can afford the precision that a wide detector needs.
__device__ Placement place_tile(const Projection& projection, unsigned top, unsigned left) {
  const double corner = projection.origin + left * projection.per_column + top * projection.per_row;
  const double lowest =
      corner + (tile_side - 1) * (fmin(projection.per_column, 0.0) + fmin(projection.per_row, 0.0));
  const double first_bin = floor(lowest) - 1;
  return {static_cast<float>(corner - first_bin - 0.5), static_cast<float>(projection.per_column),
          static_cast<float>(projection.per_row), static_cast<int>(first_bin)};
}

/// For `angles_at_once` angles from `first_angle` on. Whatever does not exist is 0.
template <unsigned depth>
__device__ __forceinline__ void copy_windows(const DetectorLines& from, unsigned first_angle,
                                             const Placement* placements, Stack<float, depth>* windows) {
#pragma unroll
  for (unsigned round = 0; round < angles_at_once * window_bins / block_threads; ++round) {
    const unsigned index = round * block_threads + threadIdx.x;
    const unsigned angle = first_angle + index / window_bins;
    // A negative bin becomes a very high one.
    const unsigned bin = placements[index / window_bins].first_bin + index % window_bins;
    const bool exists = angle < from.angles && bin < from.kept;
    Stack<float, depth> values;
#pragma unroll
    for (unsigned slice = 0; slice < depth; ++slice) {
      values.of[slice] = 0;
      if (exists && slice < from.slices) values.of[slice] = __ldg(from.sample(slice, angle, bin));
    }
    windows[index] = values;
  }
}

/// Adds one angle to the voxels from (`row`, `column`) of the tile downwards.
template <unsigned depth>
__device__ __forceinline__ void add_angle(const Placement placement, const Stack<float, depth>* window,
                                          float row, float column,
                                          Stack<float, depth> (&sums)[rows_per_thread]) {
  // Adding this rounds to a whole number and leaves it in the low bits, far faster than a conversion.
  constexpr float rounder = 0x1.8p23F;
  constexpr int rounder_bits = 0x4B400000;
  const float first = fmaf(row, placement.per_row, fmaf(column, placement.per_column, placement.origin));
#pragma unroll
  for (unsigned i = 0; i < rows_per_thread; ++i) {
    const float position = i == 0 ? first : fmaf(static_cast<float>(i), placement.per_row, first);
    const float rounded = position + rounder;
    const float from_middle = position - (rounded - rounder);
    const int bin = __float_as_int(rounded) - rounder_bits;
    const Stack<float, depth> low = window[bin];
    const Stack<float, depth> high = window[bin + 1];
#pragma unroll
    for (unsigned slice = 0; slice < depth; ++slice) {
      float& sum = sums[i].of[slice];
      sum = fmaf(high.of[slice], 0.5F + from_middle, fmaf(low.of[slice], 0.5F - from_middle, sum));
    }
  }
}

template <unsigned depth>
__global__ void __launch_bounds__(block_threads, resident_blocks)
    backproject(DetectorLines from, const KeptColumns* mask, View<float> slices) {
  __shared__ Placement placements[block_threads];
  __shared__ Stack<float, depth> windows[angles_at_once * window_bins];

  const unsigned top = blockIdx.y * tile_side;
  const unsigned left = blockIdx.x * tile_side;
  const unsigned row = threadIdx.x / tile_side * rows_per_thread;
  const unsigned column = threadIdx.x % tile_side;
  unsigned kept = 0;
#pragma unroll
  for (unsigned i = 0; i < rows_per_thread; ++i) {
    if (top + row + i >= slices.angles.end) continue;
    if (mask == nullptr || mask[top + row + i].contains(left + column)) kept |= 1U << i;
  }
  const unsigned angles = __syncthreads_or(static_cast<int>(kept)) != 0 ? from.angles : 0;

  Stack<float, depth> sums[rows_per_thread] = {};
  for (unsigned first = 0; first < angles; first += angles_at_once) {
    const Placement* const placed = placements + first % block_threads;
    if (placed == placements) {
      placements[threadIdx.x] = place_tile(from.projections[min(first + threadIdx.x, angles - 1)], top, left);
      __syncthreads();
    }
    copy_windows(from, first, placed, windows);
    __syncthreads();
#pragma unroll 4
    for (unsigned n = 0; n < angles_at_once; ++n) {
      add_angle(placed[n], windows + n * window_bins, static_cast<float>(row), static_cast<float>(column),
                sums);
    }
    __syncthreads();
  }

#pragma unroll
  for (unsigned i = 0; i < rows_per_thread; ++i) {
    if (top + row + i >= slices.angles.end || left + column >= slices.columns) continue;
    float* const voxel = slices.data + (top + row + i) * slices.angle_stride + left + column;
#pragma unroll
    for (unsigned slice = 0; slice < depth; ++slice) {
      if (slice < from.slices)
        voxel[slice * slices.row_stride] = (kept >> i & 1U) != 0 ? sums[i].of[slice] : 0;
    }
  }
}

/// A block for each pair and slice.
__global__ void filter_pairs(LinePairs spectra, const float* __restrict__ response) {
  float2* const spectrum = spectra.line(blockIdx.x, blockIdx.y);
  for (unsigned bin = threadIdx.x; bin < spectra.length; bin += block_threads) {
    const float2 value = spectrum[bin];
    spectrum[bin] = make_float2(value.x * response[bin], value.y * response[bin]);
  }
}

class DeviceDirectBackprojector : public DeviceMethod {
 public:
  explicit DeviceDirectBackprojector(const DirectSpec& spec)
      : spec_(spec), lines_{.length = spec.padding.length, .count = divide_up(spec.angles.size(), 2)} {}

  std::size_t lanes() const override { return deepest_group; }

  DeviceFootprint footprint(std::size_t batch) const override {
    return {
        .tables = bytes_for<float>(spec_.angles.size()) + bytes_for<float>(lines_.length) +
                  bytes_for<Projection>(spec_.angles.size()) + bytes_for<KeptColumns>(spec_.geometry.rows),
        .scratch =
            bytes_for<float2>(std::min(batch, deepest_group) * slice_stride()) + Fft::scratch_bytes(lines_)};
  }

  void start(Arena& tables, DeviceContext& context) override {
    std::vector<float> response(lines_.length);
    for (std::size_t bin = 0; bin < response.size(); ++bin) response[bin] = spec_.response(bin);
    response_ = context.upload(tables, response);
    weights_ = context.upload(tables, spec_.weight_table());
    projections_ =
        context.upload(tables, projection_table(spec_.angles, spec_.geometry,
                                                spec_.centre + static_cast<double>(spec_.padding.before)));
    mask_ = context.upload(tables, mask_table(spec_.geometry));
    fft_.emplace(lines_);
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    for_each_group(input, output, [&](const View<const float>& sinograms, const View<float>& slices) {
      const LinePairs pairs = filtered(sinograms, context.scratch, context.stream);
      const DetectorLines lines{.data = reinterpret_cast<const float*>(pairs.data),
                                .slice_stride = 2 * pairs.slice_stride,
                                .length = static_cast<unsigned>(pairs.length),
                                .kept = static_cast<unsigned>(spec_.kept),
                                .pairing = 1,
                                .angles = static_cast<unsigned>(spec_.angles.size()),
                                .slices = static_cast<unsigned>(slices.rows.size()),
                                .projections = projections_};
      backproject_lines(lines, mask_, slices, context.stream);
    });
  }

 private:
  std::size_t slice_stride() const { return plane_stride(lines_.count * lines_.length); }

  LinePairs filtered(const View<const float>& sinograms, Arena scratch, Stream& stream) const {
    const std::size_t slices = sinograms.rows.size();
    const LinePairs lines{scratch.take<float2>(slices * slice_stride()).data(), 0, lines_.count,
                          lines_.length, slice_stride()};
    load_line_pairs(sinograms, spec_.padding, weights_, lines, stream);
    for (std::size_t slice = 0; slice < slices; ++slice) {
      fft_->forward(lines.line(0, slice), lines.line(0, slice), scratch, stream);
    }
    const dim3 grid(static_cast<unsigned>(lines.pairs), static_cast<unsigned>(slices));
    launch(filter_pairs, {grid, block_threads}, stream, lines, response_);
    for (std::size_t slice = 0; slice < slices; ++slice) {
      fft_->inverse(lines.line(0, slice), lines.line(0, slice), scratch, stream);
    }
    return lines;
  }

  DirectSpec spec_;
  FftShape lines_;
  std::optional<Fft> fft_;
  const float* response_ = nullptr;
  const float* weights_ = nullptr;
  const Projection* projections_ = nullptr;
  const KeptColumns* mask_ = nullptr;
};

const DeviceRegistration<DirectSpec, DeviceDirectBackprojector> registration;

}  // namespace

std::vector<Projection> projection_table(const std::vector<double>& angles, const SliceGeometry& geometry,
                                         double centre) {
  const double axis = within_reach(centre);
  std::vector<Projection> table;
  table.reserve(angles.size());
  for (const double angle : angles) {
    const double cosine = std::cos(angle);
    const double sine = std::sin(angle);
    table.push_back({axis - geometry.axis_column * cosine + geometry.axis_row * sine, cosine, -sine});
  }
  return table;
}

void backproject_lines(const DetectorLines& lines, const KeptColumns* mask, const View<float>& slices,
                       Stream& stream) {
  const dim3 tiles(blocks_for(slices.columns, tile_side), blocks_for(slices.angles.size(), tile_side));
  with_depth(lines.slices, [&](auto depth) {
    launch(backproject<decltype(depth)::value>, {tiles, block_threads}, stream, lines, mask, slices);
  });
}

}  // namespace sinoflow::methods
