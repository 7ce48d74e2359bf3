#include "runtime/host/usage.hpp"

#include "runtime/host/small_files.hpp"

namespace sinoflow::inline runtime {
namespace {

Bytes own_status(std::string_view key) {
  return keyed_number(read_small_file("/proc/self/status"), key).value_or(0);
}

}  // namespace

Bytes resident_bytes() { return own_status("VmRSS"); }

// Not getrusage: its peak includes that of the program which started this one.
Bytes peak_resident_bytes() { return own_status("VmHWM"); }

MappedBytes mapped_bytes() { return {own_status("VmSize"), own_status("VmPeak"), own_status("VmData")}; }

Traffic traffic_so_far() {
  const std::string counts = read_small_file("/proc/self/io");
  return {keyed_number(counts, "rchar").value_or(0), keyed_number(counts, "wchar").value_or(0)};
}

}  // namespace sinoflow::inline runtime
