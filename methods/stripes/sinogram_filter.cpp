#include "methods/stripes/sinogram_filter.hpp"

#include <algorithm>

#include "methods/stripes/sorted_group.hpp"

namespace sinoflow::methods {

Needs SinogramFilter::plan(const Volume& input) {
  shape_ = input.shape;
  prepare();
  return {
      .output = input.as(DType::f32), .pattern = Pattern::sinogram, .effect = Effect::transforms_in_place};
}

Footprint SinogramFilter::footprint(std::size_t batch) const {
  return footprint_for(SortedGroup::size_for(shape_, batch));
}

void SinogramFilter::run(const ConstBlock& input, const Block& output, Context& context) {
  const std::size_t together = SortedGroup::size_for(shape_, context.batch());
  for (std::size_t first = output.slices.begin; first < output.slices.end; first += together) {
    const Block part = output.part(output.slices.piece(first, together));
    if (input.data != output.data) {
      for_each_piece(context, part.slices, shape_.angles, lines_per_task,
                     [&](std::size_t row, Range angles, Worker& /*worker*/) {
                       std::copy_n(input.line(angles.begin, row), angles.size() * part.line_bytes(),
                                   part.line(angles.begin, row));
                     });
    }
    filter(part, context);
  }
}

}  // namespace sinoflow::methods
