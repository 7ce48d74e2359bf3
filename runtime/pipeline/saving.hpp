#pragma once

#include <optional>
#include <string>

#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow::inline runtime {

/// ID-PACKAGE-METHOD.h5, with a reconstruction's algorithm added. No two steps have the same.
std::string result_name(const Step& step);

/// Applies --save-all and --recon-filename-stem. Throws Error for a stem that is no plain file name, or that
/// another result has.
void apply_save_flags(Pipeline& pipeline, bool save_all,
                      const std::optional<std::string>& recon_filename_stem);

}  // namespace sinoflow::inline runtime
