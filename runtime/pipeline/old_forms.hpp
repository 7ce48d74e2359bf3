// What pipelines for older releases of HTTomo have, apart from methods. An old method is registered beside
// its successor, since their defaults or their maths differ.
#pragma once

#include "runtime/core/value.hpp"
#include "runtime/method/parameters.hpp"

namespace sinoflow::inline runtime {

/// Release 1 keyed each step by its module, and that by its method. `step` is a map.
void refuse_form_of_2023(const Value& step);

/// For the loader's `preview` as a list.
inline constexpr const char* preview_of_2023_hint =
    "The list is the form of 2023. Write, for example: preview: {detector_y: {start: 10, stop: 20}}";

/// The loader's parameters that have no effect.
Parameters old_loader_parameters();

}  // namespace sinoflow::inline runtime
