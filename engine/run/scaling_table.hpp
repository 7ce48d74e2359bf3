#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/execute/run_observer.hpp"

namespace sinoflow {

/// How well each part of each section divided among threads.
using SectionParallelism = std::map<TracedPart, Parallelism>;

/// A table of the serial shares, and of the speed-ups that they allow on many threads.
std::string scaling_table(const Plan& plan, const std::vector<SectionParallelism>& sections);

}  // namespace sinoflow
