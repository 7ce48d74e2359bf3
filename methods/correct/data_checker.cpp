#include "methods/correct/data_checker.hpp"

#include <algorithm>
#include <cstring>

#include "methods/common/shared_parameters.hpp"
#include "methods/common/totals.hpp"
#include "runtime/method/line_loops.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {

std::vector<std::string> CheckSpec::warnings(ValueCounts value_counts) const {
  if (!is_verbose) return {};
  if (!watches_zeros) value_counts.zeros = 0;
  std::vector<std::string> lines = value_counts.warnings(values);
  if (!name) return lines;
  for (std::string& line : lines) line.insert(0, Value(*name).to_yaml() + ": ");
  return lines;
}

namespace {

class DataChecker : public LineMethod {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("infsnans_correct", corrects_, "Make NaN and infinity 0.");
    parameters.add("zeros_warning", spec_.watches_zeros, "Warn if half or more of the values are 0.");
    parameters.add("data_to_method_name", spec_.name, "A name for the data in the warnings.");
    parameters.add("verbosity", spec_.is_verbose, "Give the warnings.");
    declare_gpu_runner(parameters);
  }

  Needs plan(const Volume& input) override {
    dtype_ = input.dtype;
    spec_.repairs = corrects_ && dtype_ == DType::f32;
    spec_.values = input.shape.voxels();
    return {.input = dtype_,
            .output = input,
            .effect = spec_.repairs ? Effect::transforms_in_place : Effect::observes,
            .keeps_finite = true,
            .handles_non_finite = true,
            .keeps_quantity = true};
  }

  std::unique_ptr<DeviceMethod> on_device() const override { return DeviceVersion<CheckSpec>::of(spec_); }

  void start(Arena& /*tables*/, Context& context) override { found_.start(context); }

  void run(const Line& line) override {
    ValueCounts uncounted;
    ValueCounts& found = line.is_halo ? uncounted : found_[line.worker];
    if (spec_.repairs) {
      if (line.output != line.input) std::memcpy(line.output, line.input, line.columns * sizeof(float));
      found.merge(zero_non_finite(static_cast<float*>(line.output), line.columns));
    } else if (spec_.watches_zeros) {
      with_type(dtype_, [&]<class T>(T zero) {
        const auto* const values = static_cast<const T*>(line.input);
        found.zeros += std::count(values, values + line.columns, zero);
      });
    }
  }

  void finish(Context& context) override {
    for (const std::string& warning : spec_.warnings(found_.reduce(context))) context.warn(warning);
  }

 private:
  bool corrects_ = true;
  DType dtype_ = DType::f32;
  CheckSpec spec_;
  WorkerTotals<ValueCounts> found_;
};

const Registration<DataChecker> data_checker({.names = {{"httomolibgpu.misc.utils", "data_checker"},
                                                        {"httomolib.misc.utils", "data_checker"}},
                                              .summary = "Repair NaN and infinity, and warn of many zeros.",
                                              .saving = Saving::never});

}  // namespace
}  // namespace sinoflow::methods
