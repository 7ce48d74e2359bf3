#include "runtime/host/own_binary.hpp"

#include <dlfcn.h>
#include <link.h>

namespace sinoflow::inline runtime {

OwnBinary own_binary() {
  static const char marker = 0;
  Dl_info info{};
  link_map* object = nullptr;
  dladdr1(&marker, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  std::error_code ignored;
  // The program's own entry has no name.
  return {*object->l_name != 0 ? object->l_name : std::filesystem::read_symlink("/proc/self/exe", ignored),
          object->l_addr};
}

}  // namespace sinoflow::inline runtime
