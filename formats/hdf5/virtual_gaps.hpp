// Gaps between a detector's modules are the same in every frame. A gap that comes and goes is lost data,
// which the library would read as the fill value without a word.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "formats/hdf5/dataset.hpp"

namespace sinoflow::hdf5 {

/// Names the `indices` along `axis` that have sources, but none for a part of `box` that others of them have.
/// The reach of `box` along `axis` is of no account, and no `indices` stand for all.
std::optional<std::string> uneven_gaps(const Dataset& dataset, std::size_t axis, const Box& box,
                                       std::span<const std::size_t> indices = {});

/// Refuses a dataset that has such gaps anywhere.
void require_even_gaps(const Dataset& dataset, std::size_t axis);

/// Refuses a virtual dataset in which some index along `axis` has no source at all.
void require_mapped_along(const Dataset& dataset, std::size_t axis);

}  // namespace sinoflow::hdf5
