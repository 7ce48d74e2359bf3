#include "engine/job/scan_fingerprint.hpp"

#include <fmt/format.h>

#include "loaders/images/scan_format.hpp"
#include "loaders/memory/memory_scan.hpp"
#include "runtime/core/hash.hpp"
#include "runtime/host/disk.hpp"
#include "runtime/host/limits.hpp"

namespace sinoflow::engine {

std::string scan_fingerprint(const Request& request, const InputFiles& inputs) {
  if (const auto* const arrays = std::get_if<loaders::ScanArrays>(&request.scan_object)) {
    Workers workers(threads_within_ulimit(request.threads.value_or(usable_cores())));
    return fmt::format("{:016x}", loaders::checksum_of(*arrays, workers));
  }
  if (!request.has_scan_file()) return "in memory";
  std::uint64_t sum = 0;
  const auto add = [&](const std::filesystem::path& file) {
    sum += stable_hash(fmt::format("{} {}", file.filename().string(), file_stamp(file).value_or(0)));
  };
  inputs.for_each(add);
  for (const auto& [address, stamp] : inputs.remote) sum += stamp();
  // Its chunks are files that have not been opened yet.
  if (std::error_code ignored; loaders::format_of(request.scan, "scan") == loaders::ScanFormat::zarr) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(request.scan, ignored)) {
      if (entry.is_regular_file(ignored)) add(entry.path());
    }
  }
  return fmt::format("{:016x}", sum);
}

}  // namespace sinoflow::engine
