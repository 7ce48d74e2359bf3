#pragma once

#include "runtime/device/device_buffer.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {

/// The first card, or the emulated one, whichever the program was linked with. Throws Error where there is
/// none.
Device& test_device();

/// As MethodRig, for a method's device version. `RigOptions::workers` plays no part.
class DeviceRig : private Reporter {
 public:
  /// Plans and starts the method. Throws std::logic_error where it has no device version.
  DeviceRig(const MethodName& name, const Arguments& arguments, const Array& input, RigOptions options = {});

  /// The first batch of slices, for a benchmark to `compute` again and again.
  void load_first_batch();
  /// Waits for the work.
  void compute();

  MethodOutcome run();

 private:
  void load(Range slices);
  DeviceBuffer poisoned(Bytes size);
  DeviceContext context();
  void warn(const std::string& message) override { outcome_.warnings.push_back(message); }
  void publish(const std::string& name, const Value& value) override { outcome_.side_outputs[name] = value; }

  RigOptions options_;
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<Method> host_method_;
  Needs needs_;
  std::unique_ptr<DeviceMethod> method_;
  Array input_;
  Pattern pattern_;
  MemoryBudget budget_;
  DeviceBuffer tables_, scratch_, input_memory_, output_memory_;
  Block input_block_, output_block_;
  MethodOutcome outcome_;
};

inline MethodOutcome run_on_device(const MethodName& name, const Arguments& arguments, const Array& input,
                                   RigOptions options = {}) {
  return DeviceRig(name, arguments, input, std::move(options)).run();
}

}  // namespace sinoflow::testing
