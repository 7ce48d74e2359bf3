#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "methods/centre/half_turn.hpp"
#include "methods/centre/phase_correlation.hpp"
#include "methods/common/shared_parameters.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

class FindCenterPc : public BlockMethod {
 public:
  explicit FindCenterPc(Package package) : package_(package) {}

  void declare(Parameters& parameters) override {
    parameters.add_without_effect("proj1", "The first projection is used.");
    parameters.add_without_effect("proj2", "The last projection is used.");
    parameters.add("tol", tolerance_, "The step in the offset of the two images; no less than 0.01 is used.")
        .in("pixels")
        .above(0)
        .at_most(1);
    parameters.add("rotc_guess", guess_, "Roughly where the axis is; null is the middle.").in("pixels");
    declare_package_options(package_, parameters);
  }

  Needs plan(const Volume& input) override {
    shape_ = input.shape;
    binning_ = input.binning;
    if (shape_.angles < 2 || shape_.columns < 2 || std::max(shape_.rows, shape_.columns) > longest_fft) {
      throw Error(fmt::format("the axis cannot be found in data of {} x {} x {} (angles x rows x columns)",
                              shape_.angles, shape_.rows, shape_.columns),
                  "It takes at least 2 x 1 x 2. Widen the preview, or give the centre as a number.");
    }
    const std::size_t last_column = binning_.detector_columns(shape_.columns) - 1;
    if (guess_ && (*guess_ < 0 || *guess_ > static_cast<double>(last_column))) {
      throw ParameterError("rotc_guess",
                           fmt::format("is {}, but the data have columns 0 to {}", *guess_, last_column),
                           "It counts from the start of the preview.");
    }
    const std::size_t last = shape_.angles - 1;
    return {.input = input.dtype,
            .output = input,
            .effect = Effect::observes,
            .sample = Sample{Pattern::projection, {{0, 1}, {last, last + 1}}},
            .objection = expect_opposite(input, last)};
  }

  Footprint footprint(std::size_t /*batch*/) const override {
    Footprint footprint = PhaseCorrelation::footprint(shape_.rows, shape_.columns, precision());
    footprint.tables = 2 * bytes_for<float>(shape_.rows * shape_.columns);
    return footprint;
  }

  void start(Arena& tables, Context& /*context*/) override {
    for (Plane* image : {&first_, &last_}) {
      const std::span<float> values = tables.take<float>(shape_.rows * shape_.columns);
      std::ranges::fill(values, 0.0F);
      *image = {values.data(), shape_.rows, shape_.columns};
    }
  }

  void run(const ConstBlock& input, const Block& /*output*/, Context& context) override {
    keep(input, 0, first_, context);
    keep(input, shape_.angles - 1, last_, context);
  }

  void finish(Context& context) override {
    for (const Plane* image : {&first_, &last_})
      context.reducer().all_reduce_disjoint({image->values, image->rows * image->columns});
    refuse_if_blank();
    const double start = guess_ ? binning_.column(*guess_) : middle();
    PhaseCorrelation correlation(first_, last_, start - middle(), context);
    context.publish("cor", binning_.detector_column(start + correlation.offset(precision()) / 2));
  }

 private:
  double middle() const { return static_cast<double>(shape_.columns - 1) / 2; }
  /// The work grows with the square of its inverse.
  double precision() const { return std::max(tolerance_, 0.01); }

  /// Rows that are each of one value match their mirror images equally well about any axis.
  static bool is_blank(const Plane& image) {
    for (std::size_t row = 0; row < image.rows; ++row) {
      const std::span<const float> line(image.values + row * image.columns, image.columns);
      if (std::ranges::adjacent_find(line, std::not_equal_to()) != line.end()) return false;
    }
    return true;
  }

  void refuse_if_blank() const {
    if (!is_blank(first_) && !is_blank(last_)) return;
    throw Error(
        fmt::format("projection {} is blank, so it shows no axis", is_blank(first_) ? 0 : shape_.angles - 1),
        "Check the preview and the flats, or remove this step and give the centre as a number.");
  }

  /// Whatever the block has of one projection, with NaN and infinity as 0.
  static void keep(const ConstBlock& block, std::size_t angle, const Plane& image, const Context& context) {
    if (!block.angles().contains(angle)) return;
    with_type(block.dtype, [&]<class T>(T /*zero*/) {
      const View<const T> view = block.view<T>();
      context.for_each(view.rows.size(), [&](std::size_t task, Worker& /*worker*/) {
        const std::size_t row = view.rows.begin + task;
        const T* const line = view.line(angle, row);
        std::transform(line, line + view.columns, image.values + row * view.columns,
                       [](T value) { return std::isfinite(value) ? static_cast<float>(value) : 0.0F; });
      });
    });
  }

  Package package_;
  double tolerance_ = 0.5;
  std::optional<double> guess_;
  Shape shape_;
  Binning binning_;
  Plane first_;
  Plane last_;
};

About about_pc(const char* module) {
  return {.names = {{module, "find_center_pc"}},
          .summary = "Find the rotation axis by phase correlation of the first and the last projection.",
          .sets_auto_axis = Pattern::projection,
          .side_outputs = {{"cor", 15.5}}};
}

const Registration<FindCenterPc> find_center_pc(about_pc("httomolibgpu.recon.rotation"),
                                                Package::httomolibgpu);
const Registration<FindCenterPc> tomopy_find_center_pc(about_pc("tomopy.recon.rotation"), Package::tomopy);

}  // namespace
}  // namespace sinoflow::methods
