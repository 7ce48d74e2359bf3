#pragma once

#include "runtime/plan/memory_model.hpp"

// The darks and flats are averaged, and then go through those steps before their user that filter them. Past
// branches they have a row for each, as the data do.

namespace sinoflow::inline runtime {

/// For a plan that has its sections. Refuses a step whose data no longer match the darks and flats.
std::vector<ReferenceSet> plan_references(const Plan& plan);

/// The dark or a flat as it reaches `step`: a volume of one projection.
Volume reference_image(const Plan& plan, std::size_t step);

/// Of all images of a set, as they reach `step`.
inline Bytes reference_bytes(const Plan& plan, const ReferenceSet& set, std::size_t step) {
  return set.images * reference_image(plan, step).bytes();
}

/// Of the method of `step`, while it filters an image.
Footprint reference_filter_footprint(const Plan& plan, std::size_t step);

/// While the darks and flats are averaged and filtered.
Leases reference_leases(const Plan& plan);

}  // namespace sinoflow::inline runtime
