#include "kernels/stripes/stripe_measures.hpp"

#include "kernels/simd/logarithm.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

struct ManyColumns : AllLanes {
  static Floats get(const float* from) { return load(from); }
  static void put(float* to, Floats values) { store(to, values); }
  static Floats place(int x) { return to_floats(lane_numbers() + x); }
};

/// A type of this file's own keeps the templates' code apart from that of other instruction sets.
struct BorderColumn : stripe_stages::OneColumn {};

void measure(const stripe_stages::Measure& stage, const StripeTable& table, int begin, int end) {
  constexpr int width = float_lanes;
  for (int x = begin; x < end;) {
    if (x > stage.reach && x + width <= minimum(end, table.columns - stage.reach)) {
      stage.at<ManyColumns>(table, x);
      x += width;
    } else {
      stage.at<BorderColumn>(table, x++);
    }
  }
}

}  // namespace

template <>
constinit const StripeOffsetKernels Target::table<StripeOffsetKernels>{measure};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
