#pragma once

#include "methods/centre/survey/bands.hpp"

namespace sinoflow::methods {

/// Those of the `rows`, each a band of its own, that hold a sample. A sample is what moves between the
/// `views`. Rings, a beam that fades and noise do not count, and nor does a perfect cylinder on the axis.
std::vector<std::size_t> rows_of_sample(const Bands& rows, std::span<const std::size_t> views);

/// Those with a clear shadow, whether it moves or not.
std::vector<std::size_t> rows_with_shadow(const Bands& rows, std::span<const std::size_t> views);

}  // namespace sinoflow::methods
