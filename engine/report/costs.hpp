// What a run has taken of memory and of time.
#pragma once

#include "engine/report/markup.hpp"
#include "engine/report/timeline.hpp"
#include "runtime/execute/run_observer.hpp"

namespace sinoflow::engine {

void put_memory_use(Markup& page, const Plan& plan, const Timeline& timeline);
void put_time_by_method(Markup& page, const Plan& plan, const RunRecord& record, double seconds);

}  // namespace sinoflow::engine
