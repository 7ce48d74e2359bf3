#include "engine/job/device_choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/host/limits.hpp"
#include "runtime/host/sizes.hpp"

namespace sinoflow::engine {

DeviceChoice::DeviceChoice(const DeviceOptions& options, Bytes spare_host_memory, Communicator& communicator,
                           const NodeShare& node) {
  if (options.kind == DeviceOptions::Kind::cpu) {
    description_ = "Using the CPU, as --device says.";
    if (options.number || options.max_memory.kind != MemoryChoice::Kind::available) {
      warnings_.emplace_back("--gpu-id and --max-gpu-memory have no effect with --device cpu");
    }
    return;
  }
  try {
    open(options, spare_host_memory, node.rank);
  } catch (const Error& error) {
    if (options.kind == DeviceOptions::Kind::cuda)
      throw Error(fmt::format("--device cuda: {}", error.what()), "--device cpu needs no GPU.");
    device_.reset();
    description_ = fmt::format("Using the CPU, since {}.", error.cause());
  }
  const std::string place = device_ ? host_name() + " " + device_->place() : "";
  const std::vector<std::string> places = communicator.all_gather(place);
  if (!device_) return;
  if (const auto without = std::ranges::find(places, ""); without != places.end()) {
    device_.reset();
    description_ = fmt::format("Using the CPU, since rank {} has no GPU.", without - places.begin());
    return;
  }
  const Bytes share = device_->free_memory() / std::ranges::count(places, place);
  take_memory(options,
              communicator.all_reduce_min(share - std::min(share, DeviceBackend::linked()->device_margin)));
}

void DeviceChoice::open(const DeviceOptions& options, Bytes spare_host_memory, std::size_t rank_on_node) {
  const DeviceBackend* const backend = DeviceBackend::linked();
  if (backend == nullptr)
    throw Error("this build has no GPU code", "Build it with -DSINOFLOW_CUDA=ON, where nvcc is on the PATH.");
  if (spare_host_memory < backend->host_allowance()) {
    throw Error(fmt::format("the memory budget has no room for the {} that starting CUDA may take",
                            format_size(backend->host_allowance())),
                "Raise --max-memory: 'plan --device cuda --max-memory least' says how far.");
  }
  const int number = options.number.value_or(static_cast<int>(rank_on_node) % backend->count());
  device_ = backend->open(number);
  description_ = fmt::format("Using GPU {}, {}.", number, device_->name());
}

void DeviceChoice::take_memory(const DeviceOptions& options, Bytes usable) {
  resources_ = {.max_memory = usable,
                .memory_origin = "the card has room for",
                .is_required = options.kind == DeviceOptions::Kind::cuda};
  if (options.max_memory.kind == MemoryChoice::Kind::least) resources_.takes_least = true;
  if (options.max_memory.kind != MemoryChoice::Kind::given) return;
  if (options.max_memory.bytes > usable) {
    warnings_.push_back(fmt::format("--max-gpu-memory is {}, but the card has room for only {}",
                                    format_size_above(options.max_memory.bytes, usable),
                                    format_size(usable)));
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

}  // namespace sinoflow::engine
