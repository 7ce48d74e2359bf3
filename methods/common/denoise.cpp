#include "methods/common/denoise.hpp"

#include <algorithm>

#include "kernels/simd/dispatch.hpp"
#include "methods/common/parallel_loops.hpp"

namespace sinoflow::methods {
namespace {

constexpr std::size_t copied_lines = 64;

/// The bits depend neither on the strips nor on the iterations in a pass. Tall strips go to memory less
/// often.
void iterate_box(const Variation& variation, const VariationBox& box, const Context& context) {
  const VariationKernels& kernel = active_kernels<VariationKernels>();
  const Range lines{0, box.data.lines};
  // A strip needs two lines for each half of an iteration.
  constexpr std::size_t lines_per_iteration = 4;
  const std::size_t height =
      std::max(divide_up(lines.size(), 2 * context.workers()), 4 * lines_per_iteration);
  const std::size_t at_once = std::min(height / lines_per_iteration, VariationStrip::most_iterations);
  const std::size_t strips = divide_up(lines.size(), height);
  for (std::size_t done = 0; done < variation.iterations; done += at_once) {
    const std::size_t iterations = std::min(at_once, variation.iterations - done);
    context.for_each(strips, [&](std::size_t strip, Worker& /*worker*/) {
      kernel.advance(variation, box,
                     {VariationStrip::Kind::narrowing, lines.piece(strip * height, height), iterations});
    });
    context.for_each(strips - 1, [&](std::size_t strip, Worker& /*worker*/) {
      const std::size_t border = (strip + 1) * height;
      kernel.advance(variation, box, {VariationStrip::Kind::widening, {border, border}, iterations});
    });
  }
}

}  // namespace

Bytes denoising_scratch(const VoxelExtent& slab) { return 5 * Bricks{slab}.field_bytes(1); }

void denoise_by_variation(const Variation& variation, const NoisySlab& slab, Arena scratch,
                          const Context& context) {
  const VariationKernels& kernel = active_kernels<VariationKernels>();
  const Bricks bricks = slab.bricks();
  const Planes data = bricks.take_field(scratch, 1);
  const VariationBox box{bricks.take_state(scratch, 1), data};
  // Each brick is loaded before the result of the last, which it overlaps, is stored.
  for (std::size_t brick = 0; brick <= bricks.count(); ++brick) {
    for_each_piece(context, {0, 1}, data.lines, copied_lines, [&](std::size_t, Range lines, Worker&) {
      if (brick < bricks.count()) {
        const std::size_t first = bricks.first_column(brick);
        kernel.copy_finite(slab.data.lines_in(lines).columns_in({first, first + bricks.width()}),
                           data.lines_in(lines));
      }
      if (brick > 0) {
        const Range kept{bricks.first_kept(brick - 1), bricks.first_kept(brick)};
        const std::size_t skipped = kept.begin - bricks.first_column(brick - 1);
        for (std::size_t slice = 0; slice < slab.result.slices; ++slice) {
          for (std::size_t line = lines.begin; line < lines.end; ++line) {
            std::copy_n(&box.estimate(slab.first_kept + slice, line, skipped), kept.size(),
                        &slab.result(slice, line, kept.begin));
          }
        }
      }
      if (brick < bricks.count()) kernel.start(box, lines);
    });
    if (brick < bricks.count()) iterate_box(variation, box, context);
  }
}

void smooth_planes(const Variation& variation, const VariationBox& box, const Context& context) {
  iterate_box(variation, box, context);
}

}  // namespace sinoflow::methods
