// A pipeline file, of the toy methods: the real ones would take minutes to compile.
#include "runtime/core/error.hpp"
#include "runtime/pipeline/read.hpp"

using namespace sinoflow;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    parse_pipeline({data, size}, "fuzzed.yaml", Registry::global());
  } catch (const Error&) {
  }
  return 0;
}
