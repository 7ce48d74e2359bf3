#include "formats/objects/aws_profile.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  for (const auto& [name, value] : sinoflow::settings_in_section({data, size}, "default")) {
    if (value.find('\n') != std::string::npos) __builtin_trap();
  }
  return 0;
}
