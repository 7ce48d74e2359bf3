#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/core/buffer.hpp"
#include "runtime/method/registry.hpp"
#include "tests/support/array.hpp"

namespace sinoflow::testing {

using Arguments = std::map<std::string, Value>;

/// A registered method with these arguments, checked.
std::unique_ptr<Method> make_method(const MethodName& name, const Arguments& arguments);

/// Examples for the parameters that a method cannot do without, and no more than two iterations or subsets.
Arguments least_arguments(const MethodEntry& entry);

struct RigOptions {
  /// For a method that runs in either. By default, that of the input's `auto_axis`.
  std::optional<Pattern> pattern;
  /// A power of two. By default, the method's lanes. A method with a slab always gets that.
  std::size_t batch = 0;
  std::size_t workers = 1;
  /// Rows x columns each. By default, 0 and 1.
  std::vector<float> dark;
  std::vector<float> flat;
  /// As `References::moments`, where `flat` holds several images.
  std::vector<float> moments;
  std::vector<float> gains;

  void fill_references(const Shape& shape);
};

struct MethodOutcome {
  Array output;
  std::map<std::string, Value> side_outputs;
  std::vector<std::string> warnings;
  /// The runtime would refuse the step with it. Empty for none.
  std::string objection;
};

/// Drives one registered method without the runtime, in exactly the memory that it declared.
/// Unlike the runtime, it leaves NaN in the output.
class MethodRig : private Reporter, private Reducer {
 public:
  /// Plans and starts the method.
  MethodRig(const MethodName& name, const Arguments& arguments, const Array& input, RigOptions options = {});

  const Needs& needs() const { return needs_; }

  /// The first batch of slices, for a benchmark to `compute` again and again.
  void load_first_batch();
  void compute();

  /// Runs all blocks, each in poisoned memory, and finishes the method.
  MethodOutcome run();

 private:
  /// `is_tight` lays the slices out as a user's array may have them.
  void load(Range slices, bool is_tight);
  Context context();
  void warn(const std::string& message) override { outcome_.warnings.push_back(message); }
  void publish(const std::string& name, const Value& value) override { outcome_.side_outputs[name] = value; }

  RigOptions options_;
  std::unique_ptr<Method> method_;
  Needs needs_;
  Array input_;
  Pattern pattern_;
  Footprint footprint_;
  MemoryBudget budget_;
  Workers workers_;
  Buffer tables_, scratch_, input_memory_, output_memory_;
  Block input_block_, output_block_;
  MethodOutcome outcome_;
};

inline MethodOutcome run_method(const MethodName& name, const Arguments& arguments, const Array& input,
                                RigOptions options = {}) {
  return MethodRig(name, arguments, input, std::move(options)).run();
}

}  // namespace sinoflow::testing
