#include "kernels/projectors/line_pairs.cuh"
#include "runtime/device/cuda/launch.cuh"

namespace sinoflow::inline kernels {
namespace {

constexpr unsigned block_threads = 256;

/// A block for each pair and slice.
__global__ void pad_pairs(View<const float> sinograms, LinePadding padding, const float* __restrict__ weights,
                          LinePairs lines) {
  const std::size_t angle = 2 * (lines.first_pair + blockIdx.x);
  const float* __restrict__ const sinogram = sinograms.data + blockIdx.y * sinograms.row_stride;
  float2* __restrict__ const pair = lines.line(blockIdx.x, blockIdx.y);
  const int last_column = static_cast<int>(sinograms.columns) - 1;
  const auto length = static_cast<int>(padding.length);

#pragma unroll 4
  for (auto x = static_cast<int>(threadIdx.x); x < length; x += block_threads) {
    const int column =
        padding.mirrors ? padding.mirrored(x, last_column + 1) : x - static_cast<int>(padding.before);
    const int nearest = min(max(column, 0), last_column);
    const float share = nearest == column ? 1 : padding.edge_share(max(column - nearest, nearest - column));
    const auto sample_of = [&](std::size_t line) {
      if (line >= sinograms.angles.end || share == 0 || weights[line] == 0) return 0.0F;
      const float value = __ldg(sinogram + line * sinograms.angle_stride + nearest);
      return padding.line_integral(value) * share * weights[line];
    };
    pair[x] = make_float2(sample_of(angle), sample_of(angle + 1));
  }
}

/// A block for each pair and slice.
__global__ void part_pairs(LinePairs lines, Planes sinograms) {
  const std::size_t angle = 2 * (lines.first_pair + blockIdx.x);
  const float2* const pair = lines.line(blockIdx.x, blockIdx.y);
  for (unsigned x = threadIdx.x; x < sinograms.columns; x += block_threads) {
    const float2 values = pair[x];
    sinograms(blockIdx.y, angle, x) = values.x;
    if (angle + 1 < sinograms.lines) sinograms(blockIdx.y, angle + 1, x) = values.y;
  }
}

}  // namespace

void store_line_pairs(const LinePairs& lines, const Planes& sinograms, Stream& stream) {
  const dim3 grid(static_cast<unsigned>(lines.pairs), static_cast<unsigned>(sinograms.slices));
  launch(part_pairs, {grid, block_threads}, stream, lines, sinograms);
}

void load_line_pairs(const View<const float>& sinograms, const LinePadding& padding, const float* weights,
                     const LinePairs& lines, Stream& stream) {
  const dim3 grid(static_cast<unsigned>(lines.pairs), static_cast<unsigned>(sinograms.rows.size()));
  launch(pad_pairs, {grid, block_threads}, stream, sinograms, padding, weights, lines);
}

}  // namespace sinoflow::inline kernels
