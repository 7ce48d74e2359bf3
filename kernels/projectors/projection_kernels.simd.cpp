// A task copies its tile of the images, turned so that its rays step through rows, and then follows a
// vector's worth of neighbouring rays at a time: a *packet*. With many slices each lane holds one. With few,
// each lane holds a ray, and the arithmetic is the same.
#include "kernels/projectors/projection_kernels.hpp"

#include "kernels/projectors/lane_interpolation.hpp"
#include "kernels/simd/transpose.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

constexpr std::size_t band_steps = ProjectionTile::band_steps;
constexpr std::size_t pitch = ProjectionTile::pitch;
/// What a packet sees in so many steps stays in the first-level cache, for the same packet of the next line.
constexpr std::size_t steps_at_once = 256 / float_lanes;
constexpr std::size_t lines_at_once = 8;
/// Up to this many slices are faster one by one, by permutes.
constexpr std::size_t few_slices = float_lanes == 16 ? 8 : 2;

/// Where a tile lies in the image, for rays that step one way.
struct TileExtent {
  TileExtent(const ConstPlanes& images, ProjectionTile tile, bool steps_through_columns)
      : through_columns(steps_through_columns),
        left(static_cast<std::ptrdiff_t>(tile.strip * ProjectionTile::strip_width) -
             static_cast<std::ptrdiff_t>(2 * ProjectionTile::margin)) {
    const std::size_t height = through_columns ? images.columns : images.lines;
    const std::size_t width = through_columns ? images.lines : images.columns;
    steps = {minimum(tile.band * band_steps, height), minimum((tile.band + 1) * band_steps, height)};
    places = {minimum(static_cast<std::size_t>(maximum(left, std::ptrdiff_t{0})), width),
              minimum(static_cast<std::size_t>(left + static_cast<std::ptrdiff_t>(pitch)), width)};
  }

  Range rows() const { return through_columns ? places : steps; }
  Range columns() const { return through_columns ? steps : places; }

  std::size_t index_of(std::size_t row, std::size_t column) const {
    const std::size_t step = (through_columns ? column : row) - steps.begin;
    return step * pitch + (through_columns ? row : column) - static_cast<std::size_t>(left);
  }

  bool through_columns;
  /// The place of the tile's first voxel within a step. The tile holds zeros beyond the image.
  std::ptrdiff_t left;
  Range steps;
  Range places;
};

/// The rays of one line that a tile has.
struct TileRays {
  TileRays() = default;

  TileRays(const Crossings& crossings, const TileExtent& extent, std::size_t line_length)
      : per_bin(crossings.per_bin), per_step(static_cast<float>(crossings.per_step)) {
    const double at_top = crossings.origin + static_cast<double>(extent.steps.begin) * crossings.per_step;
    const double at_middle = at_top + (band_steps - 1) / 2.0 * crossings.per_step;
    // Neighbouring strips work their common edge out alike.
    const auto bin_at = [&](std::ptrdiff_t place) {
      const double bin = __builtin_ceil((static_cast<double>(place) - at_middle) / per_bin);
      return static_cast<std::size_t>(minimum(maximum(bin, 0.0), static_cast<double>(line_length)));
    };
    const std::ptrdiff_t edge = extent.left + static_cast<std::ptrdiff_t>(ProjectionTile::margin);
    const std::size_t one_end = bin_at(edge);
    const std::size_t other_end = bin_at(edge + static_cast<std::ptrdiff_t>(ProjectionTile::strip_width));
    bins = {minimum(one_end, other_end), maximum(one_end, other_end)};
    origin = at_top - static_cast<double>(extent.left);
  }

  /// Where the packet from `bin` on enters the tile. Spare lanes repeat the last ray.
  Floats entries(std::size_t bin) const {
    const Ints ray = minimum(lane_numbers(), broadcast(static_cast<std::int32_t>(bins.end - 1 - bin)));
    return to_floats(ray) * static_cast<float>(per_bin) +
           static_cast<float>(origin + static_cast<double>(bin) * per_bin);
  }

  Floats positions(Floats entries, Floats steps) const {
    return multiply_add(steps, broadcast(per_step), entries);
  }

  /// Adds the sums of the packet from `bin` on to a line of a sinogram.
  void add_to(float* line, std::size_t bin, Floats sums) const {
    const Floats integrals = sums * static_cast<float>(__builtin_fabs(per_bin));
    if (bin + float_lanes <= bins.end) return store(line + bin, load(line + bin) + integrals);
    for (std::size_t n = 0; bin + n < bins.end; ++n) line[bin + n] += integrals[n];
  }

  Range bins;
  double origin = 0;
  double per_bin = 0;
  float per_step = 0;
};

void copy_tile(const ConstPlanes& images, std::size_t slice, const TileExtent& extent, float* tile) {
  __builtin_memset(tile, 0, (extent.steps.size() * pitch + 2 * float_lanes) * sizeof(float));
  for (std::size_t row = extent.rows().begin; row < extent.rows().end; ++row) {
    for (std::size_t column = extent.columns().begin; column < extent.columns().end; ++column) {
      tile[extent.index_of(row, column)] = images(slice, row, column);
    }
  }
}

/// `samples[index]`, for indices below twice the lanes.
Floats look_up_near(const float* samples, Ints index) {
#if defined(__AVX512F__)
  return _mm512_permutex2var_ps(load(samples), reinterpret_cast<__m512i>(index), load(samples + float_lanes));
#elif defined(__AVX2__)
  const Floats front = _mm256_permutevar8x32_ps(load(samples), reinterpret_cast<__m256i>(index));
  const Floats back = _mm256_permutevar8x32_ps(load(samples + float_lanes), reinterpret_cast<__m256i>(index));
  return index < 8 ? front : back;
#else
  return Floats{samples[index[0]], samples[index[1]], samples[index[2]], samples[index[3]]};
#endif
}

void project_line_of_slice(const float* tile, std::size_t steps, const TileRays& rays, float* line) {
  for (std::size_t bin = rays.bins.begin; bin < rays.bins.end; bin += float_lanes) {
    const Floats entries = rays.entries(bin);
    const Floats lowest = broadcast(minimum(entries[0], entries[float_lanes - 1]));
    std::int32_t firsts[band_steps];
    for (std::size_t step = 0; step < steps; step += float_lanes) {
      store(firsts + step,
            to_ints(rays.positions(lowest, to_floats(lane_numbers()) + static_cast<float>(step))));
    }
    Floats sums{};
    Floats step_number{};
    for (std::size_t step = 0; step < steps; ++step, step_number += 1) {
      const Floats positions = rays.positions(entries, step_number);
      const Ints whole = to_ints(positions);
      const float* const samples = tile + step * pitch + firsts[step];
      sums = add_between(sums, look_up_near(samples, whole - firsts[step]),
                         look_up_near(samples + 1, whole - firsts[step]), positions - to_floats(whole));
    }
    rays.add_to(line, bin, sums);
  }
}

void project_one_by_one(const ConstPlanes& images, const TileExtent& extent, const Crossings* crossings,
                        const Planes& sinograms, float* tile) {
  for (std::size_t slice = 0; slice < images.slices; ++slice) {
    copy_tile(images, slice, extent, tile);
    for (std::size_t line = 0; line < sinograms.lines; ++line) {
      if (crossings[line].steps_through_columns != extent.through_columns) continue;
      project_line_of_slice(tile, extent.steps.size(), TileRays(crossings[line], extent, sinograms.columns),
                            &sinograms(slice, line, 0));
    }
  }
}

void prefetch_part(const float* line, Range columns) {
  for (std::size_t column = columns.begin; column < columns.end; column += cache_line / sizeof(float)) {
    __builtin_prefetch(line + column, 0, 2);
  }
}

void copy_tile_into_lanes(const ConstPlanes& images, const TileExtent& extent, Floats* tile) {
  if (extent.places.size() < pitch) __builtin_memset(tile, 0, extent.steps.size() * pitch * sizeof(Floats));
  const Range columns = extent.columns();
  const std::size_t stride = extent.through_columns ? pitch : 1;
  for (std::size_t row = extent.rows().begin; row < extent.rows().end; ++row) {
    // Spare lanes repeat the last slice.
    const float* lines[float_lanes];
    for (std::size_t n = 0; n < float_lanes; ++n) lines[n] = &images(minimum(n, images.slices - 1), row, 0);
    if (row + 1 < extent.rows().end) {
      for (const float* line : lines) prefetch_part(line + images.line_stride, columns);
    }
    Floats* voxel = tile + extent.index_of(row, columns.begin);
    std::size_t column = columns.begin;
    for (; column + float_lanes <= columns.end; column += float_lanes, voxel += float_lanes * stride) {
      transpose_between([&](std::size_t n) { return load(lines[n] + column); },
                        [&](std::size_t n) -> Floats& { return voxel[n * stride]; });
    }
    for (; column < columns.end; ++column, voxel += stride) {
      for (std::size_t n = 0; n < float_lanes; ++n) (*voxel)[n] = lines[n][column];
    }
  }
}

/// A few lines whose rays step the same way, in all slices at once.
class LineGroup {
 public:
  LineGroup(const Floats* tile, std::size_t steps, const Planes& sinograms)
      : tile_(tile), steps_(steps), sinograms_(sinograms) {}

  void take(std::size_t line, const TileRays& rays) {
    lines_[count_] = line;
    rays_[count_] = rays;
    if (++count_ == lines_at_once) project();
  }

  void project() {
    for (std::size_t ray = 0; ray <= ProjectionTile::strip_width; ray += float_lanes) {
      for (std::size_t step = 0; step < steps_; step += steps_at_once) {
        for (std::size_t n = 0; n < count_; ++n) {
          if (ray < rays_[n].bins.size()) follow(n, rays_[n].bins.begin + ray, step);
        }
      }
    }
    count_ = 0;
  }

 private:
  /// Takes a packet some steps further.
  void follow(std::size_t n, std::size_t bin, std::size_t first_step) {
    const TileRays& rays = rays_[n];
    const std::size_t steps = minimum(steps_at_once, steps_ - first_step);
    const Floats entries = rays.entries(bin);
    Terms<steps_at_once> terms;
    Floats step_number = broadcast(static_cast<float>(first_step));
    for (std::size_t step = 0; step < steps; ++step, step_number += 1) {
      terms.place(step, static_cast<std::int32_t>(step * pitch), rays.positions(entries, step_number));
    }

    Floats sums[float_lanes];
#pragma GCC unroll 16
    for (std::size_t ray = 0; ray < float_lanes; ++ray)
      sums[ray] = first_step == 0 ? Floats{} : sums_[n][ray];
    terms.add(steps, tile_ + first_step * pitch, sums);
#pragma GCC unroll 16
    for (std::size_t ray = 0; ray < float_lanes; ++ray) sums_[n][ray] = sums[ray];

    if (first_step + steps < steps_) {
      for (std::size_t slice = 0; slice < sinograms_.slices; ++slice) {
        __builtin_prefetch(&sinograms_(slice, lines_[n], minimum(bin + float_lanes, rays.bins.end) - 1), 1,
                           2);
      }
      return;
    }
    transpose(sums_[n]);
    for (std::size_t slice = 0; slice < sinograms_.slices; ++slice) {
      rays.add_to(&sinograms_(slice, lines_[n], 0), bin, sums_[n][slice]);
    }
  }

  const Floats* tile_;
  std::size_t steps_;
  Planes sinograms_;
  std::size_t count_ = 0;
  std::size_t lines_[lines_at_once] = {};
  TileRays rays_[lines_at_once];
  /// By line and ray.
  Floats sums_[lines_at_once][float_lanes] = {};
};

void project_in_lanes(const ConstPlanes& images, const TileExtent& extent, const Crossings* crossings,
                      const Planes& sinograms, Floats* tile) {
  copy_tile_into_lanes(images, extent, tile);
  LineGroup group(tile, extent.steps.size(), sinograms);
  for (std::size_t line = 0; line < sinograms.lines; ++line) {
    if (crossings[line].steps_through_columns != extent.through_columns) continue;
    group.take(line, TileRays(crossings[line], extent, sinograms.columns));
  }
  group.project();
}

std::size_t projection_scratch_floats(std::size_t slices) {
  return slices <= few_slices ? band_steps * pitch + 2 * float_lanes : band_steps * pitch * float_lanes;
}

void project(const ConstPlanes& images, ProjectionTile tile, const Crossings* crossings,
             const Planes& sinograms, float* scratch) {
  bool is_needed[2] = {};
  for (std::size_t line = 0; line < sinograms.lines; ++line)
    is_needed[crossings[line].steps_through_columns ? 1 : 0] = true;
  for (std::size_t way = 0; way < 2; ++way) {
    const TileExtent extent(images, tile, way == 1);
    if (!is_needed[way] || extent.steps.empty() || extent.places.empty()) continue;
    if (images.slices <= few_slices) {
      project_one_by_one(images, extent, crossings, sinograms, scratch);
    } else {
      project_in_lanes(images, extent, crossings, sinograms, reinterpret_cast<Floats*>(scratch));
    }
  }
}

}  // namespace

template <>
constinit const ProjectionKernels Target::table<ProjectionKernels>{float_lanes, projection_scratch_floats,
                                                                   project};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
