#include <algorithm>

#include "methods/common/old_names.hpp"
#include "methods/common/shared_parameters.hpp"
#include "methods/correct/window_filter.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

enum class Purpose : std::uint8_t { smoothing, dezinging };

Replacement if_distant(double difference) {
  return {difference > 0 ? Replacement::Which::distant : Replacement::Which::all,
          static_cast<float>(difference)};
}

/// httomolibgpu's two methods are one filter, with other defaults.
class MedianFilter : public WindowFilter {
 public:
  MedianFilter(Purpose purpose, double difference) : purpose_(purpose), difference_(difference) {}

  void declare(Parameters& parameters) override {
    parameters.add("kernel_size", size_, "The side of the cube that the median is taken over.")
        .in("pixels")
        .one_of({3, 5, 7, 9, 11, 13});
    Parameter& difference =
        parameters.add("dif", difference_, "A value is replaced if it is at least this far from the median.")
            .in("data units");
    if (purpose_ == Purpose::dezinging) difference.above(0);
    parameters.add("axis", axis_, "If given, the median is over a disc in each plane across this axis.");
    declare_gpu_runner(parameters);
  }

  Needs plan(const Volume& input) override {
    MedianWindow window = axis_ ? MedianWindow::disc(size_ / 2, axis_->resolve(input.auto_axis), Border::edge)
                                : MedianWindow::cube(size_, Border::centre);
    Needs needs = plan_filter(input, input.dtype, std::move(window), if_distant(difference_));
    needs.filters_references = purpose_ == Purpose::dezinging;
    return needs;
  }

 private:
  Purpose purpose_;
  double difference_;
  std::size_t size_ = 3;
  std::optional<AxisChoice> axis_;
};

enum class Neighbourhood : std::uint8_t { square, cube };

/// In squares, TomoPy takes only bright spots for outliers. In cubes it is httomolibgpu's filter, but it
/// leaves the dark and the flat alone.
class TomopyMedian : public WindowFilter {
 public:
  TomopyMedian(Purpose purpose, Neighbourhood neighbourhood)
      : purpose_(purpose), is_cube_(neighbourhood == Neighbourhood::cube) {}

  void declare(Parameters& parameters) override {
    if (purpose_ == Purpose::dezinging) {
      parameters
          .add("dif", difference_,
               is_cube_ ? "A value is replaced if it is at least this far from the median."
                        : "A value is replaced if it is at least this far above the median.")
          .in("data units")
          .required(1000.0);
    }
    if (is_cube_) {
      parameters
          .add("size", size_, "The side of the cube, rounded down to an odd number, and 3 at the least.")
          .in("pixels")
          .at_most(21);
      return declare_tomopy_threads(parameters);
    }
    // The kernels count the values of a window in 16 bits.
    parameters.add("size", size_, "The side of the square that the median is taken over.")
        .in("pixels")
        .at_least(1)
        .at_most(255);
    parameters.add("axis", axis_, "The squares lie in the planes across this axis.");
    declare_tomopy_threads(parameters);
  }

  Needs plan(const Volume& input) override {
    if (is_cube_) {
      const std::size_t radius = (std::max<std::size_t>(size_, 3) - 1) / 2;
      return plan_filter(input, input.dtype, MedianWindow::cube(2 * radius + 1, Border::centre),
                         if_distant(difference_));
    }
    const auto which = purpose_ == Purpose::dezinging ? Replacement::Which::bright : Replacement::Which::all;
    Needs needs = plan_filter(input, DType::f32,
                              MedianWindow::square(size_, axis_.resolve(input.auto_axis), Border::symmetric),
                              {which, static_cast<float>(difference_)});
    needs.filters_references = purpose_ == Purpose::dezinging;
    return needs;
  }

 private:
  Purpose purpose_;
  bool is_cube_;
  double difference_ = 0;
  std::size_t size_ = 3;
  AxisChoice axis_;
};

constexpr const char* tomopy_module = "tomopy.misc.corr";
constexpr const char* gpu_module = "httomolibgpu.misc.corr";

const Registration<MedianFilter> median_filter(
    {.names = {{gpu_module, "median_filter"}, {gpu_module, old_names::median_filter}},
     .summary = "Replace each value by the median of the cube round it."},
    Purpose::smoothing, 0.0);

const Registration<MedianFilter> remove_outlier(
    {.names = {{gpu_module, "remove_outlier"}},
     .summary =
         "Replace bright and dark spots by the median of the cube round them, in darks and flats too."},
    Purpose::dezinging, 1000.0);

const Registration<MedianFilter> remove_outlier3d(
    {.names = {{gpu_module, old_names::remove_outlier}},
     .summary = "The old name of remove_outlier, with the old default for 'dif'."},
    Purpose::dezinging, 0.1);

const Registration<TomopyMedian> tomopy_median_filter(
    {.names = {{tomopy_module, "median_filter"}},
     .summary = "Replace each value by the median of the square round it."},
    Purpose::smoothing, Neighbourhood::square);

const Registration<TomopyMedian> tomopy_remove_outlier(
    {.names = {{tomopy_module, "remove_outlier"}},
     .summary = "Replace bright spots by the median of the square round them, in darks and flats too."},
    Purpose::dezinging, Neighbourhood::square);

const Registration<TomopyMedian> tomopy_median_filter3d(
    {.names = {{tomopy_module, "median_filter3d"}},
     .summary = "Replace each value by the median of the cube round it."},
    Purpose::smoothing, Neighbourhood::cube);

const Registration<TomopyMedian> tomopy_remove_outlier3d(
    {.names = {{tomopy_module, "remove_outlier3d"}},
     .summary =
         "Replace bright and dark spots by the median of the cube round them, but not in darks and flats."},
    Purpose::dezinging, Neighbourhood::cube);

}  // namespace
}  // namespace sinoflow::methods
