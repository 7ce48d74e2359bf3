// One text as each of Zarr's documents.
#include "formats/zarr/document.hpp"
#include "formats/zarr/metadata.hpp"
#include "runtime/core/error.hpp"

using namespace sinoflow;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const auto attempt = [&](auto parse) {
    try {
      parse(std::string_view(data, size));
    } catch (const Error&) {
    }
  };
  attempt(zarr::parse_node);
  attempt(zarr::parse_v2_array);
  attempt(zarr::parse_v2_group);
  attempt(zarr::parse_map);
  attempt(zarr::members_of);
  return 0;
}
