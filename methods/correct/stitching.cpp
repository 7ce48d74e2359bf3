#include "methods/correct/stitching.hpp"

#include "kernels/simd/dispatch.hpp"
#include "kernels/stitch/stitch_kernels.hpp"
#include "methods/common/parallel_loops.hpp"

namespace sinoflow::methods {

Needs stitching_needs(const Volume& input) {
  const DType dtype = input.dtype == DType::u16 ? DType::u16 : DType::f32;
  return {.input = dtype, .output = input.as(dtype), .keeps_finite = true, .keeps_quantity = true};
}

void expect_projections(const Volume& input) {
  if (!input.is_reconstructed && input.angles.size() == input.shape.angles) return;
  throw Error("it needs projections, each with its angle, and the data are no longer that",
              "Move it in front of the step that reconstructs or resamples them.");
}

void for_each_stitched_line(const Block& output, const Context& context,
                            FunctionRef<void(std::size_t, std::size_t)> task) {
  for_each_line(context, output.slices, output.lines, divide_up(32_KiB, output.line_bytes()),
                [&](std::size_t slice, std::size_t line) {
                  output.pattern == Pattern::projection ? task(slice, line) : task(line, slice);
                });
}

void JoiningMethod::run(const ConstBlock& input, const Block& output, Context& context) {
  with_stitched_type(input.dtype, [&]<class T>(T /*zero*/) {
    const View<const T> from = input.view<T>();
    const View<T> to = output.view<T>();
    const auto join = active_kernels<StitchKernels<T>>().join;
    for_each_stitched_line(output, context, [&](std::size_t angle, std::size_t row) {
      join(spec_, from.line(angle + spec_.left.later_by, row), from.line(angle + spec_.right.later_by, row),
           to.line(angle, row));
    });
  });
}

}  // namespace sinoflow::methods
