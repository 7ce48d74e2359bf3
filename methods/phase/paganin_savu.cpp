// Savu's Paganin filter keeps the magnitude of a complex result. Its two parts are each a real filter.
#include <numbers>

#include "kernels/simd/dispatch.hpp"
#include "methods/common/old_names.hpp"
#include "methods/common/parallel_loops.hpp"
#include "methods/common/shared_parameters.hpp"
#include "methods/phase/phase_retrieval.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

class PaganinFilterSavu : public PhaseRetrieval {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("ratio", ratio_, "Refraction over absorption; larger is stronger.").in("ratio").above(0);
    parameters.add("energy", energy_, "Of the beam.").in("keV").above(0);
    parameters.add("distance", distance_, "From the sample to the detector.").in("m").above(0);
    parameters.add("resolution", pixel_size_, "The detector's pixel, at the sample.")
        .in("micrometres")
        .above(0);
    parameters.add("pad_y", pad_rows_, "Rows to add above and below.").in("pixels").at_most(100'000);
    parameters.add("pad_x", pad_columns_, "Columns to add on either side.").in("pixels").at_most(100'000);
    declare_pad_method(parameters, extension_);
    parameters.add("increment", increment_, "What is added before the logarithm.").in("data units");
    declare_gpu_runner(parameters);
  }

  Needs plan(const Volume& input) override {
    Needs needs = PhaseRetrieval::plan(input);
    needs.takes_logarithm = true;
    return needs;
  }

  std::unique_ptr<DeviceMethod> on_device() const override { return nullptr; }

  Footprint footprint(std::size_t batch) const override {
    Footprint total = PhaseRetrieval::footprint(batch);
    total.shared += largest_group(batch) * bytes_for<float>(pixels());
    return total;
  }

 private:
  PhaseFilter describe(const Shape& shape) const override {
    const double wavelength = 1.24e-9 / energy_;
    const double pixel = pixel_size_ * 1e-6;
    return {.rows = PaddedAxis::by(shape.rows, pad_rows_, extension_),
            .columns = PaddedAxis::by(shape.columns, pad_columns_, extension_),
            .strength = ratio_ * std::numbers::pi * wavelength * distance_ / (pixel * pixel),
            .takes_logarithm = false,
            .grid = FrequencyGrid::savu};
  }

  std::size_t pixels() const { return filter().rows.size * filter().columns.size; }

  void retrieve(const ConstBlock& input, const Block& real, Arena scratch,
                const Context& context) const override {
    Block imaginary = real;
    imaginary.slice_stride = bytes_for<float>(pixels());
    imaginary.data = scratch.take<std::byte>(real.slices.size() * imaginary.slice_stride).data();
    // Savu takes the zeros of the padding for ones too. So there the filter sees all less one.
    const double level = extension_ == Extension::zero ? 1 : 0;
    const double response_to_level =
        1 / (filter().damping(filter().rows, 0) + filter().damping(filter().columns, 0));
    const SavuEnding ending{static_cast<float>(ratio_ / 2), static_cast<float>(increment_),
                            static_cast<float>(level * response_to_level)};
    const PhaseKernels& table = active_kernels<PhaseKernels>();
    const View<const float> from = input.view<float>();
    const View<float> re = real.view<float>();
    const View<float> im = imaginary.view<float>();
    for_each_line(context, real.slices, real.lines, 1, [&](std::size_t angle, std::size_t row) {
      table.begin_savu(from.line(angle, row), re.columns, static_cast<float>(level), re.line(angle, row),
                       im.line(angle, row));
    });
    apply(Part::real, real, real, scratch, context);
    apply(Part::imaginary, imaginary, imaginary, scratch, context);
    for_each_line(context, real.slices, real.lines, 1, [&](std::size_t angle, std::size_t row) {
      table.end_savu(ending, re.line(angle, row), im.line(angle, row), re.columns);
    });
  }

  double ratio_ = 250;
  double energy_ = 53;
  double distance_ = 1;
  double pixel_size_ = 1.28;
  std::size_t pad_rows_ = 100;
  std::size_t pad_columns_ = 100;
  Extension extension_ = Extension::edge;
  double increment_ = 0;
};

const Registration<PaganinFilterSavu> paganin_filter_savu(
    {.names = {{"httomolibgpu.prep.phase", old_names::paganin_filter_savu_legacy}},
     .summary = "Retrieve the phase by Paganin's filter as Savu does, and take the negative logarithm times "
                "half the ratio.",
     .sets_auto_axis = Pattern::projection});

}  // namespace
}  // namespace sinoflow::methods
