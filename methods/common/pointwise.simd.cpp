// The loops of all pointwise methods, for one instruction set.
#define SINOFLOW_POINTWISE_PART VectorPart<SINOFLOW_ISA::Target>

#include "methods/common/pointwise.hpp"

#include "kernels/lines/line_transform.hpp"

template <class Step, class Target>
void sinoflow::methods::Pointwise<Step, sinoflow::methods::VectorPart<Target>>::run(
    const typename Step::Spec& spec, const Line& line) {
  spec.with_output_type([&]<class Output>(Output /*zero*/) {
    SINOFLOW_ISA::transform_line(static_cast<const float*>(line.input), static_cast<Output*>(line.output),
                                 line.columns, spec.functor);
  });
}

#include <pointwise_methods.inc>
