// Methods with trivial arithmetic, one for each way in which a method can ask to be run.
#pragma once

#include <atomic>
#include <random>
#include <string>

#include "tests/support/pipeline_text.hpp"

namespace sinoflow::testing {

/// A step of one of these:
///   shift        adds `by` to each value; by line
///   pack         divides by `by`, and says so with a unit; by line
///   invert       1 / x, which makes infinity of 0; by line
///   correct      (x - dark) / flat; by line
///   blur         mixes in neighbours up to `radius` away on both axes; keeps uint16, filters the references
///   flip         reverses the rows of each projection; in place, keeps the quantity
///   accumulate   running sums over the angles, plus `by`; has lanes, scratch, and another shape of output
///   slabs        mixes each sinogram with the ends of its `slab` and `halo`; throws if it gets others
///   peek         publishes `value`, the sum of the middle sinogram
///   ends         publishes `value`, the sum of the first and the last projection
///   peak         publishes `value`, the largest of the whole volume
///   fail         throws at row `row`
inline std::string toy(const std::string& method, const std::string& parameters = {},
                       const std::string& more_keys = {}) {
  return step_text("toy." + method, parameters, more_keys);
}

/// An observer, and the parameter that takes what it publishes.
inline std::string publishing(const std::string& id) {
  return "id: " + id + ", side_outputs: {value: value}";
}
inline std::string by_value_of(const std::string& id) { return "by: '${{" + id + ".side_outputs.value}}'"; }

/// A pipeline of up to eight toys, whose last is saved if it can be.
std::vector<std::string> draw_steps(std::mt19937& random);

/// The slices that `accumulate` has computed, and the calls that brought them.
extern std::atomic<std::size_t> accumulated_slices;
extern std::atomic<std::size_t> accumulate_calls;

}  // namespace sinoflow::testing
