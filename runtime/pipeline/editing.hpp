#pragma once

#include "runtime/pipeline/pipeline.hpp"

// Changes to a checked pipeline that keep its links right.

namespace sinoflow {

void insert_step(Pipeline& pipeline, std::size_t place, Step step);

/// No step may link to it.
void erase_step(Pipeline& pipeline, std::size_t place);

/// The first step that takes a side output of step `index`, or null.
const Step* first_user_of(const Pipeline& pipeline, std::size_t index);

}  // namespace sinoflow
