#pragma once

#include <span>

#include "runtime/core/view.hpp"

// How disordered a part of a slice is, by the measures of httomolibgpu. Each view has one row, whose "angles"
// are the image's lines.

namespace sinoflow::methods {

/// The sum of the gradient's lengths, by forward differences.
double total_gradient(const View<const float>& image);

/// Shannon's, in bits, of a histogram with as many bins as `counts` has room for.
double histogram_entropy(const View<const float>& image, std::span<std::size_t> counts);

/// The edges are repeated.
double variance_of_laplacian(const View<const float>& image);

}  // namespace sinoflow::methods
