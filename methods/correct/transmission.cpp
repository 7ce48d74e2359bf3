#include <algorithm>
#include <vector>

#include "kernels/simd/dispatch.hpp"
#include "methods/common/totals.hpp"
#include "methods/correct/dead_pixels.hpp"
#include "methods/correct/flat_field.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {

std::optional<std::string> TransmissionSpec::warning(std::size_t unlit_values,
                                                     std::size_t dead_pixels) const {
  if (!transmission.has_flat || unlit_values <= dead_pixels * shape.angles + shape.voxels() / 100)
    return std::nullopt;
  // No figure: a first look computes only some of the rows that it loads.
  return "over 1% of the values are no brighter than the dark; the beam was lost, or does not get through "
         "the sample";
}

namespace {

class TransmissionFinder : public LineMethod {
 public:
  void declare(Parameters& parameters) override {
    parameters
        .add("references", averaging_,
             "How the darks and the flats are averaged; the median ignores spots in single frames.")
        .one_of({"mean", "median"});
    parameters.add(
        "interpolate", interpolates_,
        "Follow the beam from each run of flats to the next; more than 16 runs are joined into 16.");
    parameters.add("minus_log", takes_logarithm_,
                   "Take the negative logarithm, of a transmission of at least 1e-5.");
    parameters
        .add("air", air_,
             "What air would give, by which all values are divided; null is what our finder measures, or "
             "else 1.")
        .in("transmission, or counts without flats")
        .at_least(1e-12)
        .at_most(1e12);
  }

  Needs plan(const Volume& input) override {
    spec_.shape = input.shape;
    spec_.transmission.has_flat = input.flat_runs > 0;
    // A later step would take the logarithm of a guess that this one leaves as it is.
    const bool is_guess = input.appearance == Appearance::line_integrals && !input.is_logarithmic;
    if (input.appearance == Appearance::unclear || (is_guess && !takes_logarithm_)) refuse_unclear_values();
    if (takes_logarithm_ && input.appearance == Appearance::line_integrals) return pass_line_integrals(input);
    spec_.transmission.minus_log = takes_logarithm_;
    spec_.flats = interpolates_ ? std::max<std::size_t>(input.flat_runs, 1) : 1;
    spec_.transmission.gain = static_cast<float>(1 / air_.value_or(1));
    return {.output = input.as(DType::f32),
            .effect = Effect::transforms_in_place,
            .takes_logarithm = spec_.transmission.minus_log,
            .uses_references = true,
            .averaging = {.by_median = averaging_ == "median",
                          .by_run = interpolates_,
                          .at_one_exposure = input.exposure_ratio > 1},
            .recorded_values = input.exposure_ratio > 1 ? std::vector<std::string>{"exposures"}
                                                        : std::vector<std::string>()};
  }

  std::unique_ptr<DeviceMethod> on_device() const override {
    return DeviceVersion<TransmissionSpec>::of(spec_);
  }

  Footprint footprint(std::size_t /*batch*/) const override {
    return {.tables = bytes_for<DeadPixels::Word>(spec_.shape.rows * words())};
  }

  void start(Arena& tables, Context& context) override {
    references_ = context.references;
    unlit_.start(context);
    if (!spec_.transmission.has_flat) return;
    dead_ = tables.take<DeadPixels::Word>(spec_.shape.rows * words());
    std::vector<DeadCount> counts(context.workers());
    context.for_each(spec_.shape.rows, [&](std::size_t row, Worker& worker) {
      counts[worker.index].merge(
          find_dead_pixels(references_, row, spec_.shape.columns, dead_.subspan(row * words(), words())));
    });
    for (const DeadCount& count : counts) dead_count_.merge(count);
    if (const auto warning = dead_count_.warning(spec_.shape)) context.warn(*warning);
  }

  void run(const Line& line) override {
    const std::size_t offset = line.row * line.columns;
    const FlatBlend blend = FlatBlend::at(spec_.flats > 1 ? references_.moments[line.angle] : 0,
                                          &references_.flat[offset], references_.dark.size());
    Transmission transmission = spec_.transmission;
    if (!references_.gains.empty()) transmission.gain *= references_.gains[line.angle];
    auto* const output = static_cast<float*>(line.output);
    const std::size_t unlit = active_kernels<LineKernels>().transmit(static_cast<const float*>(line.input),
                                                                     &references_.dark[offset], blend, output,
                                                                     line.columns, transmission);
    if (!line.is_halo) unlit_[line.worker].lower += unlit;
    if (dead_.empty()) return;
    DeadPixels{&dead_[line.row * words()], line.columns}.repair(output, spec_.transmission.of_air());
  }

  void finish(Context& context) override {
    if (const auto warning = spec_.warning(unlit_.reduce(context).lower, dead_count_.pixels))
      context.warn(*warning);
  }

 private:
  [[noreturn]] static void refuse_unclear_values() {
    throw Error("the scan has no flats, and is darker at its edges than in its middle, as line integrals are",
                "Say what it holds, with --set loader.line_integrals=true, or false for transmissions.");
  }

  Needs pass_line_integrals(const Volume& input) {
    if (air_) throw ParameterError("air", "has no meaning for a scan of line integrals", "Remove it.");
    spec_.transmission.minus_log = false;
    Needs needs{.output = input.as(DType::f32),
                .effect = Effect::transforms_in_place,
                .takes_logarithm = !input.is_logarithmic,
                .uses_references = true};
    if (!input.is_logarithmic) {
      needs.warnings.emplace_back(
          "the scan's air is near 0 and its sample above, so it is taken to hold line integrals; the "
          "loader's "
          "'line_integrals' settles that");
    }
    return needs;
  }

  std::size_t words() const { return DeadPixels::words_for(spec_.shape.columns); }

  std::string averaging_ = "mean";
  bool interpolates_ = true;
  bool takes_logarithm_ = true;
  std::optional<double> air_;
  TransmissionSpec spec_;
  References references_;
  std::span<DeadPixels::Word> dead_;
  DeadCount dead_count_;
  /// The dark is the lower bound here.
  WorkerTotals<BoundCounts> unlit_;
};

const Registration<TransmissionFinder> own_flat_field(
    {.names = {{"sinoflow.methods", "flat_field"}},
     .summary = "Correct by the dark, by the flat of each projection's time and by the recorded exposures, "
                "repair dead pixels, and by default take the negative logarithm.",
     .sets_auto_axis = Pattern::projection,
     .on_arrays = Expects::darks_and_flats});

}  // namespace
}  // namespace sinoflow::methods
