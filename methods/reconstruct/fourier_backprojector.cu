// Backprojection through the Fourier slice theorem, for up to four slices at once:
//
//  1. The lines are transformed, a part of the angles at a time, and filtered to polar samples.
//  2. Half of a Cartesian grid gathers them.
//  3. Each slice's grid is transformed in two dimensions, and cropped.
//
// The first step works in the memory of the grids, and the last in that of the samples.
#include <optional>

#include "kernels/projectors/line_pairs.cuh"
#include "kernels/projectors/slice_groups.cuh"
#include "methods/reconstruct/gridding.cuh"
#include "runtime/device/cuda/fft.cuh"

namespace sinoflow::methods {
namespace {

constexpr unsigned block_threads = 256;
/// So that the padded lines are smaller than the grid, at usual sizes.
constexpr std::size_t line_parts = 4;

struct Filtering {
  const Phasor* response;
  const RayPlace* places;
  unsigned angles;
  unsigned bins;
  unsigned slices;
};

/// Parts the spectra of each pair, and filters them. The blocks are by pair, and run of bins.
template <unsigned depth>
__global__ void make_samples(LinePairs spectra, Filtering filtering, Stack<float2, depth>* samples) {
  const unsigned bin = blockIdx.y * block_threads + threadIdx.x;
  if (bin >= filtering.bins) return;
  Stack<float2, depth> parted[2] = {};
#pragma unroll
  for (unsigned slice = 0; slice < depth; ++slice) {
    if (slice >= filtering.slices) continue;
    const float2* const spectrum = spectra.line(blockIdx.x, slice);
    const float2 own = spectrum[bin];
    const float2 mirror = spectrum[bin == 0 ? 0 : spectra.length - bin];
    parted[0].of[slice] = make_float2(own.x + mirror.x, own.y - mirror.y);
    parted[1].of[slice] = make_float2(own.y + mirror.y, mirror.x - own.x);
  }

  const Phasor factor = filtering.response[bin];
#pragma unroll
  for (unsigned odd = 0; odd < 2; ++odd) {
    const std::size_t angle = 2 * (spectra.first_pair + blockIdx.x) + odd;
    if (angle >= filtering.angles) continue;
    const RayPlace place = filtering.places[angle];
#pragma unroll
    for (float2& value : parted[odd].of) {
      value = make_float2(value.x * factor.re - value.y * factor.im,
                          (value.x * factor.im + value.y * factor.re) * place.turn);
    }
    samples[std::size_t{place.ray} * filtering.bins + bin] = parted[odd];
  }
}

/// Where a row or column of the slice comes from in the transformed grid, and its factor.
struct alignas(8) Source {
  unsigned index;
  float gain;
};

struct Cropping {
  const Source* rows;
  const Source* columns;
  const KeptColumns* mask;
  unsigned slice_columns;
  std::size_t image_columns;
};

/// A block for each row.
__global__ void crop(const float* __restrict__ image, Cropping cropping, float* __restrict__ slice) {
  const Source row = cropping.rows[blockIdx.x];
  const KeptColumns kept = cropping.mask[blockIdx.x];
  const float* const from = image + row.index * cropping.image_columns;
  float* const to = slice + std::size_t{blockIdx.x} * cropping.slice_columns;
#pragma unroll 4
  for (unsigned x = threadIdx.x; x < cropping.slice_columns; x += block_threads) {
    const Source column = cropping.columns[x];
    to[x] = kept.contains(x) ? from[column.index] * row.gain * column.gain : 0;
  }
}

class DeviceFourierBackprojector : public DeviceMethod {
 public:
  explicit DeviceFourierBackprojector(const FourierSpec& spec)
      : spec_(spec),
        lines_{.length = spec.padding.length, .count = divide_up(spec.angles.size(), 2 * line_parts)},
        grid_{
            .kind = FftShape::Kind::complex_to_real, .length = spec.across.cells, .height = spec.down.cells} {
  }

  std::size_t lanes() const override { return deepest_group; }

  DeviceFootprint footprint(std::size_t batch) const override {
    const SliceGeometry& geometry = spec_.geometry;
    const std::size_t slices = std::min(batch, deepest_group);
    return {.tables = bytes_for<float>(spec_.angles.size()) + bytes_for<Phasor>(spec_.bins()) +
                      Gridding::table_bytes(spec_) + bytes_for<Source>(geometry.rows) +
                      bytes_for<Source>(geometry.columns) + bytes_for<KeptColumns>(geometry.rows),
            .scratch = polar_bytes(slices) + cartesian_bytes(slices)};
  }

  void start(Arena& tables, DeviceContext& context) override {
    response_ = context.upload(tables, spec_.response_table());
    weights_ = context.upload(tables, spec_.weight_table());
    gridding_.emplace(spec_, tables, context);
    cropping_ = {.rows = context.upload(tables, sources(spec_.down)),
                 .columns = context.upload(tables, sources(spec_.across)),
                 .mask = context.upload(tables, mask_table(spec_.geometry)),
                 .slice_columns = static_cast<unsigned>(spec_.geometry.columns),
                 .image_columns = grid_.length};
    line_fft_.emplace(lines_);
    grid_fft_.emplace(grid_);
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    for_each_group(input, output, deepest_group,
                   [&](const View<const float>& sinograms, const View<float>& slices) {
                     const std::size_t count = slices.rows.size();
                     Arena scratch = context.scratch;
                     const Arena polar(scratch.take<std::byte>(polar_bytes(count)));
                     const Arena cartesian(scratch.take<std::byte>(cartesian_bytes(count)));
                     float2* const samples = Arena(polar).take<float2>(sample_count(count)).data();
                     float2* const grids = Arena(cartesian).take<float2>(count * grid_stride()).data();

                     transform_lines(sinograms, samples, cartesian, context.stream);
                     gridding_->gather(samples, count, grids, grid_stride(), context.stream);
                     transform_grids(grids, slices, polar, context.stream);
                   });
  }

 private:
  std::size_t lines_stride() const { return plane_stride(lines_.count * lines_.length); }
  std::size_t grid_stride() const { return plane_stride(grid_.height * (grid_.length / 2 + 1)); }
  std::size_t sample_count(std::size_t slices) const {
    return group_depth(slices) * spec_.angles.size() * spec_.bins();
  }

  Bytes polar_bytes(std::size_t slices) const {
    return std::max(bytes_for<float2>(sample_count(slices)),
                    bytes_for<float>(grid_.height * grid_.length) + Fft::scratch_bytes(grid_));
  }

  Bytes cartesian_bytes(std::size_t slices) const {
    return std::max(bytes_for<float2>(slices * grid_stride()),
                    bytes_for<float2>(slices * lines_stride()) + Fft::scratch_bytes(lines_));
  }

  std::vector<Source> sources(const AxisSpec& axis) const {
    std::vector<Source> table(axis.voxels);
    for (std::size_t voxel = 0; voxel < table.size(); ++voxel) {
      table[voxel] = {static_cast<unsigned>(axis.source(voxel)), axis.gain(voxel, spec_.window)};
    }
    return table;
  }

  void transform_lines(const View<const float>& sinograms, float2* samples, Arena scratch,
                       Stream& stream) const {
    const Filtering filtering{response_, gridding_->places(), static_cast<unsigned>(spec_.angles.size()),
                              static_cast<unsigned>(spec_.bins()),
                              static_cast<unsigned>(sinograms.rows.size())};
    LinePairs lines{scratch.take<float2>(filtering.slices * lines_stride()).data(), 0, lines_.count,
                    lines_.length, lines_stride()};
    const dim3 grid(static_cast<unsigned>(lines.pairs), blocks_for(filtering.bins, block_threads));
    for (; 2 * lines.first_pair < filtering.angles; lines.first_pair += lines.pairs) {
      load_line_pairs(sinograms, spec_.padding, weights_, lines, stream);
      for (std::size_t slice = 0; slice < filtering.slices; ++slice) {
        line_fft_->forward(lines.line(0, slice), lines.line(0, slice), scratch, stream);
      }
      with_depth(filtering.slices, [&](auto constant) {
        constexpr unsigned depth = decltype(constant)::value;
        launch(make_samples<depth>, {grid, block_threads}, stream, lines, filtering,
               reinterpret_cast<Stack<float2, depth>*>(samples));
      });
    }
  }

  void transform_grids(float2* grids, const View<float>& slices, Arena scratch, Stream& stream) const {
    float* const image = scratch.take<float>(grid_.height * grid_.length).data();
    for (std::size_t slice = 0; slice < slices.rows.size(); ++slice) {
      grid_fft_->inverse(grids + slice * grid_stride(), image, scratch, stream);
      launch(crop, {static_cast<unsigned>(spec_.geometry.rows), block_threads}, stream, image, cropping_,
             slices.line(0, slices.rows.begin + slice));
    }
  }

  FourierSpec spec_;
  FftShape lines_;
  FftShape grid_;
  std::optional<Fft> line_fft_;
  std::optional<Fft> grid_fft_;
  std::optional<Gridding> gridding_;
  const Phasor* response_ = nullptr;
  const float* weights_ = nullptr;
  Cropping cropping_{};
};

const DeviceRegistration<FourierSpec, DeviceFourierBackprojector> registration;

}  // namespace
}  // namespace sinoflow::methods
