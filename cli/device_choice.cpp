#include "cli/device_choice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/host/sizes.hpp"

namespace sinoflow {

DeviceChoice::DeviceChoice(const DeviceOptions& options, Bytes spare_host_memory) {
  if (options.kind == DeviceOptions::Kind::cpu) {
    description_ = "Using the CPU, as --device says.";
    if (options.number || options.max_memory.kind != MemoryChoice::Kind::available) {
      warnings_.emplace_back("--gpu-id and --max-gpu-memory have no effect with --device cpu");
    }
    return;
  }
  try {
    open(options, spare_host_memory);
  } catch (const Error& error) {
    if (options.kind == DeviceOptions::Kind::cuda)
      throw Error(fmt::format("--device cuda: {}", error.what()), "--device cpu needs no GPU.");
    device_.reset();
    description_ = fmt::format("Using the CPU, since {}.", error.cause());
  }
}

void DeviceChoice::open(const DeviceOptions& options, Bytes spare_host_memory) {
  const DeviceBackend* const backend = DeviceBackend::linked();
  if (backend == nullptr)
    throw Error("this build has no GPU code", "Build it with -DSINOFLOW_CUDA=ON, where nvcc is on the PATH.");
  if (spare_host_memory < backend->host_allowance()) {
    throw Error(fmt::format("the memory budget has no room for the {} that starting CUDA may take",
                            format_size(backend->host_allowance())),
                "Raise --max-memory: 'plan --device cuda --max-memory least' says how far.");
  }
  const int number = options.number.value_or(0);
  device_ = backend->open(number);
  description_ = fmt::format("Using GPU {}, {}.", number, device_->name());

  const Bytes free = device_->free_memory();
  const Bytes usable = free - std::min(free, backend->device_margin);
  resources_ = {.max_memory = usable,
                .memory_origin = "the card has room for",
                .is_required = options.kind == DeviceOptions::Kind::cuda};
  if (options.max_memory.kind == MemoryChoice::Kind::least) resources_.takes_least = true;
  if (options.max_memory.kind != MemoryChoice::Kind::given) return;
  if (options.max_memory.bytes > usable) {
    warnings_.push_back(fmt::format("--max-gpu-memory is {}, but the card has room for only {}",
                                    format_size(options.max_memory.bytes), format_size(usable)));
    return;
  }
  resources_.max_memory = options.max_memory.bytes;
  resources_.memory_origin = "--max-gpu-memory is";
}

void DeviceChoice::add_to(Resources& resources) const {
  if (!device_) return;
  resources.device = resources_;
  resources.library_allowance += DeviceBackend::linked()->host_allowance();
}

}  // namespace sinoflow
