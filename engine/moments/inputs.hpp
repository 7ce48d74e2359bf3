#pragma once

#include <string>
#include <vector>

#include "engine/job/request.hpp"
#include "engine/moments/operands.hpp"

namespace sinoflow::moments {

struct Inputs : Operands {
  /// The paths of the arrays, without a leading slash.
  std::vector<std::string> names;
};

/// Reads no values. Refuses an HDF5 dataset with a part that was never written.
Inputs open_inputs(const MomentsOptions& options);

}  // namespace sinoflow::moments
