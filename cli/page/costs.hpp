// What a run has taken of memory and of time.
#pragma once

#include "cli/page/markup.hpp"
#include "runtime/report/chronicle.hpp"
#include "runtime/run/journal.hpp"

namespace sinoflow {

void put_memory_use(Markup& page, const Plan& plan, const Chronicle& chronicle);

void put_time_by_method(Markup& page, const Plan& plan, const RunRecord& record);

}  // namespace sinoflow
