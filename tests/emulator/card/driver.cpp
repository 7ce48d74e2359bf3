#include "tests/emulator/card/driver.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <utility>

#include "runtime/core/error.hpp"
#include "runtime/host/sizes.hpp"
#include "tests/emulator/card/launcher.hpp"
#include "tests/emulator/card/pace.hpp"

namespace sinoflow::emulator {
namespace {

std::mutex mutex;
thread_local cudaError_t last_error = cudaSuccess;
thread_local Failure last_failure;

const CardMemory* watched_memory = nullptr;
struct sigaction earlier_handler {};

void on_fault(int signal, siginfo_t* fault, void* /*context*/) {
  const bool is_on_card = watched_memory->covers(fault->si_addr);
  fail_running_kernel(is_on_card ? "it went outside every allocation" : "it followed a wild pointer");
  if (is_on_card) {
    constexpr std::string_view message = "emulated device: the host touched device memory\n";
    [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
  }
  // The access is tried again, and then ends the program as it would have.
  sigaction(signal, &earlier_handler, nullptr);
}

void watch_for_faults(const CardMemory& memory) {
  watched_memory = &memory;
  struct sigaction handler {};
  handler.sa_sigaction = on_fault;
  // The handler does not return to a kernel, so it must leave no signal blocked.
  handler.sa_flags = SA_SIGINFO | SA_NODEFER;
  sigaction(SIGSEGV, &handler, &earlier_handler);
}

std::string_view variable(const char* name, const char* otherwise) {
  const char* const value = std::getenv(name);
  return value != nullptr && *value != 0 ? value : otherwise;
}

std::size_t whole_number(std::string_view text) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) throw Error(fmt::format("'{}' is not a whole number", text));
  return number;
}

Settings settings_of_environment() {
  const std::string_view order = variable("SINOFLOW_EMULATED_ORDER", "lazy");
  if (order != "lazy" && order != "hasty") throw Error(fmt::format("'{}' is neither lazy nor hasty", order));
  return {.memory = parse_size(variable("SINOFLOW_EMULATED_MEMORY", "2G")),
          .devices = static_cast<int>(whole_number(variable("SINOFLOW_EMULATED_DEVICES", "1"))),
          .order = order == "lazy" ? Order::lazy : Order::hasty,
          .busy_device = variable("SINOFLOW_EMULATED_BUSY", "").empty()
                             ? -1
                             : static_cast<int>(whole_number(variable("SINOFLOW_EMULATED_BUSY", ""))),
          .pace = static_cast<double>(whole_number(variable("SINOFLOW_EMULATED_PACE", "0"))),
          .sm = static_cast<int>(whole_number(variable("SINOFLOW_EMULATED_SM", "60")))};
}

Driver* start_driver() {
  auto* const driver = new Driver;
  watch_for_faults(driver->memory);
  try {
    driver->settings = settings_of_environment();
    constexpr std::string_view kernel = "kernel:";
    const std::string_view failure = variable("SINOFLOW_EMULATED_FAILURE", "0");
    if (failure.starts_with(kernel))
      driver->failing_launch = whole_number(failure.substr(kernel.size()));
    else
      driver->failing_call = whole_number(failure);
  } catch (const Error& error) {
    driver->sticky = {cudaErrorInitializationError,
                      fmt::format("in a SINOFLOW_EMULATED variable, {}", error.what())};
  }
  return driver;
}

/// Never destroyed, since static objects may still call it.
Driver& the_driver() {
  static Driver* const driver = start_driver();
  return *driver;
}

cudaError_t make_call(const Action& action, bool acts_after_error) {
  const std::scoped_lock lock(mutex);
  Driver& driver = the_driver();
  if (++driver.counts.calls == driver.failing_call)
    driver.lose_card({cudaErrorUnknown, "a planted failure of a call"});
  std::optional<Failure> failure;
  try {
    if (!driver.sticky || acts_after_error) action(driver);
  } catch (const Failure& thrown) {
    failure = thrown;
  }
  if (driver.sticky) failure = driver.sticky;
  if (!failure) return cudaSuccess;
  if (failure->code != cudaErrorNotReady) last_error = failure->code;
  last_failure = *failure;
  return failure->code;
}

const char* meaning(cudaError_t error) {
  switch (error) {
    case cudaSuccess: return "no error";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInitializationError: return "initialization error";
    case cudaErrorInvalidConfiguration: return "invalid configuration argument";
    case cudaErrorNoDevice: return "no device";
    case cudaErrorInvalidDevice: return "invalid device ordinal";
    case cudaErrorInvalidResourceHandle: return "invalid resource handle";
    case cudaErrorNotReady: return "device not ready";
    case cudaErrorIllegalAddress: return "illegal memory access";
    case cudaErrorHostMemoryAlreadyRegistered: return "memory is already pinned";
    case cudaErrorHostMemoryNotRegistered: return "memory is not pinned";
    case cudaErrorLaunchFailure: return "launch failure";
    default: return "unknown error";
  }
}

}  // namespace

const std::shared_ptr<Queue>& Driver::queue_of(cudaStream_t stream) const {
  if (!streams.contains(stream)) throw Failure{cudaErrorInvalidResourceHandle, "there is no such stream"};
  return streams.at(stream);
}

EventState& Driver::state_of(cudaEvent_t event) {
  if (!events.contains(event)) throw Failure{cudaErrorInvalidResourceHandle, "there is no such event"};
  return events.at(event);
}

void Driver::queue_launch(cudaStream_t stream, Work work) {
  Queue& queue = *queue_of(stream);
  if (queue.device != current_device())
    throw Failure{cudaErrorInvalidResourceHandle, "the stream is not of this thread's device"};
  if (settings.pace > 0) return;
  if (++counts.launches == failing_launch)
    work.run = [] { throw Failure{cudaErrorLaunchFailure, "a planted failure of a kernel"}; };
  queues.push(queue, std::move(work));
}

void Driver::take_time(Queue& queue, double seconds) const {
  queue.busy_until = std::max(queue.busy_until, now_in_seconds()) + settings.pace * seconds;
}

void Driver::wait_for(const Mark& mark) {
  if (mark.has_passed()) return;
  try {
    memory.set_open(true);
    queues.run_until(mark, settings.order);
  } catch (const Failure& failure) {
    lose_card(failure);
  }
  memory.set_open(false);
}

void Driver::expect_unused(std::span<const std::byte> bytes, const char* what) {
  if (queues.has_work_using(bytes))
    lose_card({cudaErrorIllegalAddress, fmt::format("work is still queued for {}", what)});
}

void Driver::lose_card(const Failure& failure) {
  if (!sticky) sticky = failure;
  queues.drop_all();
}

bool is_paced() {
  const std::scoped_lock lock(mutex);
  return the_driver().settings.pace > 0;
}

int& current_device() {
  thread_local int device = 0;
  return device;
}

cudaError_t call(const Action& action) { return make_call(action, false); }

cudaError_t releasing_call(const Action& action) { return make_call(action, true); }

Counts counts() {
  const std::scoped_lock lock(mutex);
  return the_driver().counts;
}

void reset(const Settings& settings) {
  const std::scoped_lock lock(mutex);
  Driver& driver = the_driver();
  driver.settings = settings;
  driver.queues.drop_all();
  driver.sticky.reset();
  driver.failing_call = driver.failing_launch = 0;
  const Counts old = driver.counts;
  driver.counts = {.allocated = old.allocated,
                   .peak_allocated = old.allocated,
                   .pinned = old.pinned,
                   .peak_pinned = old.pinned};
  last_error = cudaSuccess;
  current_device() = 0;
}

void reset() { reset(settings_of_environment()); }

void fail_call(std::size_t n) {
  const std::scoped_lock lock(mutex);
  the_driver().failing_call = the_driver().counts.calls + n;
}

void fail_kernel(std::size_t n) {
  const std::scoped_lock lock(mutex);
  the_driver().failing_launch = the_driver().counts.launches + n;
}

}  // namespace sinoflow::emulator

using namespace sinoflow::emulator;

const char* cudaGetErrorString(cudaError_t error) {
  if (error != last_failure.code || last_failure.cause.empty()) return meaning(error);
  thread_local std::string text;
  text = fmt::format("{} ({})", meaning(error), last_failure.cause);
  return text.c_str();
}

cudaError_t cudaGetLastError() {
  const std::scoped_lock lock(mutex);
  const cudaError_t error = std::exchange(last_error, cudaSuccess);
  return the_driver().sticky ? the_driver().sticky->code : error;
}
