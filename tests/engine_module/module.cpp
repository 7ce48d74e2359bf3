// The engine in a shared module, as bindings for another language would have it.

#include <string>

#include "engine/engine.hpp"

extern "C" void reconstruct(const char* scan, std::string* voxels) {
  const auto result = sinoflow::engine::run({.scan = scan, .pipeline = "standard", .to_memory = true});
  const sinoflow::Buffer& held = result.volumes.at(0).voxels;
  voxels->assign(reinterpret_cast<const char*>(held.data()), held.size());
}
