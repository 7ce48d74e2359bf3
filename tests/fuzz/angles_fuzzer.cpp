// One text as a list or a table of angles, with each way to name its column.
#include "loaders/frames/angles.hpp"
#include "runtime/core/error.hpp"

using namespace sinoflow;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  for (const Value& column : {Value(), Value(2), Value("time")}) {
    try {
      loaders::angles_from_text({data, size}, "angles.csv", column);
    } catch (const Error&) {
    }
  }
  return 0;
}
