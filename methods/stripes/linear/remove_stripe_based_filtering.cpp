// Vo, Atwood and Drakopoulos, Opt. Express 26, 28396 (2018), algorithms 2 and 3.
#include "kernels/lines/line_sum.hpp"
#include "methods/stripes/linear/gaussian_window.hpp"
#include "methods/stripes/rank_smoother.hpp"
#include "methods/stripes/sinogram_filter.hpp"

namespace sinoflow::methods {
namespace {

class RemoveStripeBasedFiltering : public SinogramFilter {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("sigma", sigma_, "The width of the low-pass filter along the angles.")
        .in("frequency bins")
        .above(0);
    window_.declare(parameters);
    declare_package_options(Package::tomopy, parameters);
  }

  void check() const override { window_.check(); }

  void start(Arena& tables, Context& /*context*/) override {
    const std::size_t length = angles().length;
    low_pass_ = make_axis_filter(angles(), real_part_of(gaussian_window(length, sigma_), length), tables);
    low_pass_.alternates = true;
  }

 private:
  PaddedAxis angles() const {
    return PaddedAxis::by(shape().angles, window_margin(shape()), Extension::mirror);
  }

  void prepare() override {
    check_filter_length(angles());
    smoother_ = window_.smoother(shape());
  }

  Footprint footprint_for(std::size_t sinograms) const override {
    return {.tables = axis_filter_bytes(angles()),
            .shared = PlaneShape{shape().angles, shape().columns}.bytes(sinograms) +
                      sinograms * SortedSinogram::bytes(shape()),
            .per_worker = std::max({axis_buffer_bytes(angles()), LineSum::bytes(2),
                                    SortedSinogram::sorting_bytes(shape()), smoother_.unsorting_bytes()})};
  }

  void filter(const Block& sinograms, const Context& context) const override {
    const View<float> lines = sinograms.view<float>();
    Arena scratch = context.scratch;
    const Block smooth = PlaneShape{shape().angles, lines.columns}.take(scratch, lines.rows);
    const auto add_smooth = [&](float weight) {
      for_each_piece(context, lines.rows, shape().angles, lines_per_task,
                     [&](std::size_t row, Range band, Worker& worker) {
                       float* const values = lines.line(band.begin, row);
                       LineSum(2, worker.scratch)
                           .add(values)
                           .add(smooth.view<float>().line(band.begin, row), weight)
                           .write(values, band.size() * lines.columns);
                     });
    };

    for_each_piece(context, lines.rows, lines.columns, real_columns_at_once(),
                   [&](std::size_t row, Range columns, Worker& worker) {
                     filter_real_columns(low_pass_, lines, smooth.view<float>(), row, columns,
                                         worker.scratch);
                   });
    add_smooth(-1);
    SortedGroup group(shape(), smooth, lines.rows, scratch, context);
    smoother_.smooth_and_unsort(group, smooth, NonFinite::keep, context);
    add_smooth(1);
  }

  double sigma_ = 3;
  WindowParameters window_;
  RankSmoother smoother_;
  AxisFilter low_pass_;
};

const Registration<RemoveStripeBasedFiltering> remove_stripe_based_filtering(
    about_stripe_filter(Package::tomopy, "remove_stripe_based_filtering",
                        "Remove narrow stripes by sorting, from what changes slowly with the angle."));

}  // namespace
}  // namespace sinoflow::methods
