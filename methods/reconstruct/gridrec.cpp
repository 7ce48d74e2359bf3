#include "methods/reconstruct/gridrec.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "methods/reconstruct/fourier_backprojector.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow {
namespace {

std::string window_of(const Gridrec& gridrec) {
  return std::ranges::count(gridrec_windows(), gridrec.filter_name) > 0 ? gridrec.filter_name : "shepp";
}

void check_filter_parameters(const Gridrec& gridrec, std::size_t length) {
  const std::string window = window_of(gridrec);
  const std::vector<double>& given = gridrec.filter_parameters;
  const std::size_t needed = gridrec_parameter_count(length, window);
  if (given.size() < needed) {
    throw ParameterError("filter_par", fmt::format("has {}, but the filter '{}' needs {}",
                                                   counted(given.size(), "number"), window, needed));
  }
  if (needed > 0 && window != "custom" && given.front() <= 0) {
    throw ParameterError("filter_par",
                         fmt::format("starts with {}, but the cutoff must be above 0", given.front()),
                         "It is in cycles a pixel, and usually 0.5.");
  }
}

}  // namespace

void Gridrec::check() const {
  if (filter_name == "custom2d") {
    throw ParameterError("filter_name", "is custom2d, which is not supported",
                         "Use 'custom', which is one filter for all angles.");
  }
  // The length matters to 'custom' alone, which is checked again once it is known.
  check_filter_parameters(*this, 0);
}

std::unique_ptr<Reconstructor> Gridrec::plan(const Volume& input, SliceGeometry size,
                                             const RotationCentre& centre, Needs& needs) const {
  const Shape& shape = input.shape;
  const std::size_t length = std::max<std::size_t>(16, std::bit_ceil(shape.columns));
  check_filter_parameters(*this, length);
  for (const auto& [parameter, side] : {std::pair{"num_gridx", size.rows}, {"num_gridy", size.columns}}) {
    if (side <= length) continue;
    throw ParameterError(
        parameter,
        fmt::format("is {}, but gridrec's slices of {} columns repeat after {}", side, shape.columns, length),
        fmt::format("Use at most {}.", length));
  }
  const LinePadding padding{.length = length};
  size.axis_row = static_cast<double>(size.rows - divide_up(size.rows, 2)) - 1;
  size.axis_column = static_cast<double>(divide_up(size.columns, 2));

  needs = reconstruction_needs(input, padding, size, FourierBackprojector::lanes);
  if (window_of(*this) != filter_name) {
    needs.warnings.push_back(fmt::format("there is no filter '{}', so shepp is used, as in TomoPy. {}",
                                         filter_name, suggestion(filter_name, gridrec_windows())));
  }
  const Backprojection job{input.angles, padding, size,
                           gridrec_filter(length, shape.angles, window_of(*this), filter_parameters),
                           centre.resolve(static_cast<double>(shape.columns) / 2, input, needs)};
  const auto shading = [length](double offset) { return gridrec_brightening(length, offset); };
  return std::make_unique<FourierBackprojector>(FourierSpec(job, GriddingWindow::narrow, shading));
}

}  // namespace sinoflow
