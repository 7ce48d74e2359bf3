#include "cli/reference/catalogue.hpp"

#include "runtime/pipeline/written_step.hpp"

namespace sinoflow {

Catalogue catalogue() {
  Catalogue all;
  all[loader_name().module][loader_name().method] = nullptr;
  for (const MethodEntry& entry : Registry::global().entries()) {
    for (const MethodName& name : entry.about.names) all[name.module][name.method] = &entry;
  }
  return all;
}

}  // namespace sinoflow
