#include "kernels/zingers/zinger_kernels.hpp"

#include "kernels/simd/vector.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

std::size_t copy_and_screen(const ZingerRule rule, const float* line, const float* const* others,
                            std::size_t columns, float* copy, int* suspects) {
  std::size_t found = 0;
  const auto screen = [&](std::size_t x, std::size_t count, auto get) {
    const Floats own = get(line + x);
    const auto passes = may_be_zinger(rule, own, get(others[0] + x), get(others[1] + x), get(others[2] + x),
                                      get(others[3] + x));
    if (!any(passes)) return own;
    for (std::size_t lane = 0; lane < count; ++lane) {
      suspects[found] = static_cast<int>(x + lane);
      found += passes[lane] & 1;
    }
    return own;
  };
  std::size_t x = 0;
  for (; x + float_lanes <= columns; x += float_lanes) {
    store(copy + x, screen(x, float_lanes, [](const float* from) { return load(from); }));
  }
  const std::size_t rest = columns - x;
  if (rest > 0)
    store_first(copy + x, screen(x, rest, [&](const float* from) { return load_first(from, rest); }), rest);
  return found;
}

}  // namespace

template <>
constinit const ZingerKernels Target::table<ZingerKernels>{copy_and_screen};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
