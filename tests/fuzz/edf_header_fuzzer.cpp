#include "formats/images/plain_image.hpp"
#include "runtime/core/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    if (sinoflow::parse_edf_header({data, size}).offset > size) __builtin_trap();
  } catch (const sinoflow::Error&) {
  }
  return 0;
}
