#include "engine/job/device_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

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
  const auto attempt = [&](FunctionRef<void()> action) {
    try {
      action();
    } catch (const Error& error) {
      if (options.kind == DeviceOptions::Kind::cuda)
        throw Error(fmt::format("--device cuda: {}", error.what()), "--device cpu needs no GPU.");
      description_ = fmt::format("Using the CPU, since {}.", error.cause());
    }
  };
  std::optional<int> number;
  attempt([&] { number = choose_card(options, spare_host_memory, node.rank); });
  // A card that another rank had opened would look busy.
  communicator.barrier();
  if (number) {
    attempt([&] {
      device_ = DeviceBackend::linked()->open(*number);
      card_ = fmt::format("GPU {}, {}", *number, device_->name());
    });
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

int DeviceChoice::choose_card(const DeviceOptions& options, Bytes spare_host_memory,
                              std::size_t rank_on_node) {
  const DeviceBackend* const backend = DeviceBackend::linked();
  if (backend == nullptr)
    throw Error("this build has no GPU code", "Build it with -DSINOFLOW_CUDA=ON, where nvcc is on the PATH.");
  if (spare_host_memory < backend->host_allowance()) {
    throw Error(fmt::format("the memory budget has no room for the {} that starting CUDA may take",
                            format_size(backend->host_allowance())),
                "Raise --max-memory: 'plan --device cuda --max-memory least' says how far.");
  }
  std::vector<int> cards(backend->count());
  if (options.number || cards.size() == 1) return options.number.value_or(0);
  std::iota(cards.begin(), cards.end(), 0);
  std::vector<Bytes> used(cards.size());
  std::ranges::transform(cards, used.begin(), backend->memory_in_use);
  // Less than any program's context, and more than idle cards differ by.
  constexpr Bytes noticeable = 256_MiB;
  const Bytes least = std::ranges::min(used);
  std::ranges::stable_sort(cards, {}, [&](int card) { return (used[card] - least) / noticeable; });
  return cards[rank_on_node % cards.size()];
}

std::string DeviceChoice::description(const Plan& plan) const {
  if (!device_) return description_;
  return plan.uses_device() ? fmt::format("Using {}.", card_)
                            : fmt::format("Using the CPU, since no section runs on {}.", card_);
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
