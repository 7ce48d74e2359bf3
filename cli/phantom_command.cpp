#include <fmt/format.h>

#include <cmath>

#include "cli/commands.hpp"
#include "formats/storage/temporary_file.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow {

void phantom_command(const std::filesystem::path& scan, PhantomOptions options) {
  if (std::filesystem::exists(std::filesystem::symlink_status(scan)))
    throw Error(scan.string() + " exists already", "Remove it, or choose another name.");
  // Off centre, as a real axis is, so that a centre finder has something to find.
  options.axis_offset = std::floor(static_cast<double>(options.shape.columns) / 32) / 4;
  TemporaryFile file(std::filesystem::absolute(scan).parent_path());
  write_phantom(file.path(), options);
  file.publish_as(scan);
  fmt::print("Wrote {}: {} projections of {} x {}, with the axis at column {}.\n", scan.string(),
             options.shape.angles, options.shape.rows, options.shape.columns, phantom_axis(options));
}

}  // namespace sinoflow
