#include "methods/common/denoise.hpp"

#include <algorithm>

#include "kernels/simd/dispatch.hpp"

namespace sinoflow::methods {
namespace {

/// The bits do not depend on it. A strip needs two lines for each half of an iteration, and wider ones go to
/// memory less often.
std::size_t strip_lines(std::size_t lines, std::size_t workers) {
  constexpr std::size_t least = 4 * VariationStrip::most_iterations;
  return lines >= 8 * least * workers ? 2 * least : least;
}

}  // namespace

void denoise_by_variation(const Variation& variation, const VariationBox& box, Context& context) {
  const VariationKernels& kernel = active_kernels<VariationKernels>();
  const Range lines{0, box.data.lines};
  const std::size_t width = strip_lines(lines.size(), context.workers());
  const std::size_t strips = divide_up(lines.size(), width);
  context.for_each(strips, [&](std::size_t strip, Worker& /*worker*/) {
    kernel.start(box, lines.piece(strip * width, width));
  });
  for (std::size_t done = 0; done < variation.iterations; done += VariationStrip::most_iterations) {
    const std::size_t iterations = std::min(VariationStrip::most_iterations, variation.iterations - done);
    context.for_each(strips, [&](std::size_t strip, Worker& /*worker*/) {
      kernel.advance(variation, box,
                     {VariationStrip::Kind::narrowing, lines.piece(strip * width, width), iterations});
    });
    context.for_each(strips - 1, [&](std::size_t strip, Worker& /*worker*/) {
      const std::size_t border = (strip + 1) * width;
      kernel.advance(variation, box, {VariationStrip::Kind::widening, {border, border}, iterations});
    });
  }
}

void copy_field(const ConstPlanes& from, const Planes& to, Context& context) {
  context.for_each(from.slices, [&](std::size_t slice, Worker& /*worker*/) {
    for (std::size_t line = 0; line < from.lines; ++line)
      std::copy_n(from.line(slice, line), from.columns, to.line(slice, line));
  });
}

}  // namespace sinoflow::methods
