#include "runtime/method/registry.hpp"

#include <algorithm>
#include <stdexcept>

namespace sinoflow::inline runtime {

Registry& Registry::global() {
  static Registry registry;
  return registry;
}

void Registry::add(MethodEntry entry) {
  for (const MethodName& name : entry.about.names) {
    if (find(name) != nullptr)
      throw std::logic_error(name.module + "." + name.method + " is registered twice");
  }
  entries_.push_back(std::move(entry));
}

const MethodEntry* Registry::find(const MethodName& name) const {
  for (const MethodEntry& entry : entries_) {
    if (std::ranges::count(entry.about.names, name) > 0) return &entry;
  }
  return nullptr;
}

}  // namespace sinoflow::inline runtime
