#include "methods/correct/flat_field.hpp"

#include <fmt/format.h>

#include "kernels/simd/dispatch.hpp"
#include "methods/common/old_names.hpp"
#include "methods/common/shared_parameters.hpp"
#include "methods/common/totals.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {

std::vector<std::string> FlatFieldSpec::warnings(const BoundCounts& counts) const {
  std::vector<std::string> lines;
  const auto check_bound = [&](std::size_t count, const char* parameter, float bound) {
    if (!watches_bounds || 2 * count < shape.voxels()) return;
    lines.push_back(fmt::format("{}% of the values end on {} ({}); check the bound, the darks and the flats",
                                100 * count / shape.voxels(), parameter, bound));
  };
  check_bound(counts.upper, "upper_bound", correction.upper);
  check_bound(counts.lower, "lower_bound", correction.lower);
  return lines;
}

namespace {

/// The variants differ only in the correction that their parameters describe.
class FlatField : public LineMethod {
 public:
  Needs plan(const Volume& input) override {
    spec_.shape = input.shape;
    describe(spec_.correction);
    Needs needs{.output = input.as(DType::f32),
                .effect = Effect::transforms_in_place,
                .takes_logarithm = spec_.correction.minus_log,
                .uses_references = true};
    if (input.exposure_ratio > noticeable_exposure_ratio) {
      needs.warnings.emplace_back(
          "the scan records a count time or a ring current that varies from frame to frame, which this "
          "method does not correct for, as in HTTomo; sinoflow.methods.flat_field does");
    }
    return needs;
  }

  std::unique_ptr<DeviceMethod> on_device() const override { return DeviceVersion<FlatFieldSpec>::of(spec_); }

  void start(Arena& /*tables*/, Context& context) override {
    references_ = context.references;
    counts_.start(context);
  }

  void run(const Line& line) override {
    const std::size_t offset = line.row * line.columns;
    const BoundCounts counts = active_kernels<LineKernels>().correct(
        static_cast<const float*>(line.input), &references_.dark[offset], &references_.flat[offset],
        static_cast<float*>(line.output), line.columns, spec_.correction);
    if (!line.is_halo) counts_[line.worker].merge(counts);
  }

  void finish(Context& context) override {
    for (const std::string& warning : spec_.warnings(counts_.reduce(context))) context.warn(warning);
  }

 protected:
  /// Sets what the parameters have not set directly.
  virtual void describe(Correction& correction) const = 0;

  FlatFieldSpec spec_;

 private:
  References references_;
  WorkerTotals<BoundCounts> counts_;
};

struct Multipliers {
  double flats = 1;
  double darks = 1;

  void declare(Parameters& parameters) {
    parameters.add("flats_multiplier", flats, "Factor for the mean flat.").in("ratio");
    parameters.add("darks_multiplier", darks, "Factor for the mean dark.").in("ratio");
  }

  void describe(Correction& correction) const {
    correction.dark_factor = static_cast<float>(darks);
    correction.flat_factor = static_cast<float>(flats);
    correction.least_span = 1e-7F;
  }
};

class DarkFlatFieldCorrection : public FlatField {
 public:
  DarkFlatFieldCorrection() { spec_.watches_bounds = true; }

  void declare(Parameters& parameters) override {
    multipliers_.declare(parameters);
    parameters.add("upper_bound", upper_, "Larger values become this; null is 1e12.").in("transmission");
    parameters.add("lower_bound", lower_, "Smaller values become this; null is -1e12.").in("transmission");
    parameters.add("cutoff", cutoff_, "The older limit: a larger magnitude becomes +cutoff.")
        .in("units of the result");
    parameters.add("clipping_warning", spec_.watches_bounds,
                   "Warn where half or more of the values end on one bound.");
    declare_gpu_runner(parameters);
  }

  void check() const override {
    if (cutoff_ && (upper_ || lower_)) {
      throw ParameterError("cutoff", "cannot go with upper_bound or lower_bound",
                           "Keep the bounds, which replace it.");
    }
    if (upper_ && lower_ && *upper_ < *lower_) {
      throw ParameterError("upper_bound",
                           fmt::format("is {}, which is below lower_bound ({})", *upper_, *lower_),
                           "Swap the two.");
    }
  }

 private:
  void describe(Correction& correction) const override {
    multipliers_.describe(correction);
    if (cutoff_) {
      correction.cutoff = static_cast<float>(*cutoff_);
    } else {
      correction.upper = static_cast<float>(upper_.value_or(1e12));
      correction.lower = static_cast<float>(lower_.value_or(-1e12));
    }
  }

  Multipliers multipliers_;
  std::optional<double> upper_;
  std::optional<double> lower_;
  std::optional<double> cutoff_;
};

class Normalize : public FlatField {
 public:
  Normalize() { spec_.correction.minus_log = true; }

  void declare(Parameters& parameters) override {
    parameters.add("cutoff", cutoff_, "A larger magnitude becomes +cutoff, after the other options.")
        .in("units of the result");
    parameters.add("minus_log", spec_.correction.minus_log, "Take the negative logarithm.");
    parameters.add("nonnegativity", spec_.correction.no_negatives, "Negative values become 0.");
    parameters.add("remove_nans", spec_.correction.no_nans,
                   "NaN and infinity become 0 before the cutoff applies.");
    multipliers_.declare(parameters);
    declare_gpu_runner(parameters);
  }

 private:
  void describe(Correction& correction) const override {
    multipliers_.describe(correction);
    correction.cutoff = static_cast<float>(cutoff_);
  }

  Multipliers multipliers_;
  double cutoff_ = 10;
};

class TomopyNormalize : public FlatField {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("cutoff", cutoff_, "Larger values become this; null is no limit.")
        .in("units of the result");
    parameters
        .add("averaging", averaging_, "Darks and flats are always averaged by their mean, as in HTTomo.")
        .one_of({"mean", "median"});
    declare_tomopy_threads(parameters);
  }

  Needs plan(const Volume& input) override {
    Needs needs = FlatField::plan(input);
    if (averaging_ == "median") {
      needs.warnings.emplace_back(
          "'averaging: median' changes nothing: the loader has taken the means, as in HTTomo");
    }
    return needs;
  }

 private:
  void describe(Correction& correction) const override {
    correction.least_span = 1e-6F;
    if (cutoff_) correction.upper = static_cast<float>(*cutoff_);
  }

  std::optional<double> cutoff_;
  std::string averaging_ = "mean";
};

const Registration<DarkFlatFieldCorrection> dark_flat_field_correction(
    {.names = {{"httomolibgpu.prep.normalize", "dark_flat_field_correction"}},
     .summary = "Subtract the dark, and divide by the flat less the dark.",
     .sets_auto_axis = Pattern::projection,
     .on_arrays = Expects::darks_and_flats});

const Registration<Normalize> normalize(
    {.names = {{"httomolibgpu.prep.normalize", old_names::dark_flat_field_correction}},
     .summary = "Correct by the dark and the flat, and by default take the negative logarithm.",
     .sets_auto_axis = Pattern::projection,
     .on_arrays = Expects::darks_and_flats});

const Registration<TomopyNormalize> tomopy_normalize(
    {.names = {{"tomopy.prep.normalize", "normalize"}},
     .summary = "Subtract the dark, and divide by the flat less the dark.",
     .sets_auto_axis = Pattern::projection,
     .on_arrays = Expects::darks_and_flats});

}  // namespace
}  // namespace sinoflow::methods
