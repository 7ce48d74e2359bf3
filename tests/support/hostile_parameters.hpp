#pragma once

#include <vector>

#include "runtime/method/registry.hpp"

namespace sinoflow::testing {

/// Of every kind, and at the edges of what numbers can hold.
std::vector<Value> hostile_values();

/// Gives each parameter of a method those values and its own bounds: one at a time, and then in seeded
/// mixtures. Planning must succeed or throw Error, and so must a run on a tiny volume, where the plan is
/// small.
void try_hostile_parameters(const MethodEntry& entry);

}  // namespace sinoflow::testing
