#pragma once

#include <fmt/format.h>

#include "kernels/fft/fft_plan.hpp"
#include "runtime/core/error.hpp"
#include "runtime/method/parameters.hpp"

namespace sinoflow::methods {

/// The two parameters by which a `paganin_filter` is told how far to pad.
struct PaganinPadding {
  std::string rule;
  /// The columns, and then the rows.
  std::optional<std::vector<std::size_t>> margins;

  void declare(Parameters& parameters) {
    parameters.add("calculate_padding_value_method", rule, "How far the edges are extended.")
        .one_of({"next_power_of_2", "next_fast_length", "use_pad_x_y"});
    parameters.add("pad_x_y", margins, "Columns and rows to add on either side, with use_pad_x_y.")
        .in("pixels")
        .at_most(longest_fft / 4.0);
  }

  void check() const {
    if (rule == "use_pad_x_y" && (!margins || margins->size() != 2)) {
      throw ParameterError("pad_x_y", "must be two integers with use_pad_x_y",
                           "Give the columns and then the rows, as in [100, 100].");
    }
    if (rule != "use_pad_x_y" && margins) {
      throw ParameterError("pad_x_y", fmt::format("cannot go with {}", rule),
                           "Set it to null, or calculate_padding_value_method to use_pad_x_y.");
    }
  }
};

}  // namespace sinoflow::methods
