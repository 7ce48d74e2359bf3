// The calls on streams and events.
#include <cuda_runtime.h>

#include <algorithm>

#include "tests/emulator/card/driver.hpp"
#include "tests/emulator/card/pace.hpp"

using namespace sinoflow::emulator;

namespace {

thread_local std::size_t awaited_events = 0;

/// When it passes, or 0 outside the paced mode.
double paced_time_of(Driver& driver, cudaEvent_t event) {
  const EventState& state = driver.state_of(event);
  return driver.settings.pace > 0 && state.seconds ? *state.seconds : 0;
}

}  // namespace

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return call([&](Driver& driver) {
    *stream = driver.new_handle<cudaStream_t>();
    driver.streams.emplace(*stream, driver.queues.make(current_device()));
  });
}

// As on a card, its work stays queued.
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return releasing_call([&](Driver& driver) {
    driver.queue_of(stream);
    driver.streams.erase(stream);
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  double end = 0;
  const cudaError_t status = call([&](Driver& driver) {
    driver.wait_for(Queues::end_of(driver.queue_of(stream)));
    end = driver.queue_of(stream)->busy_until;
  });
  sleep_until(end);
  return status;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return call([&](Driver& driver) {
    Queue& queue = *driver.queue_of(stream);
    if (driver.settings.pace == 0) return driver.queues.push(queue, {.after = driver.state_of(event).mark});
    queue.busy_until = std::max(queue.busy_until, paced_time_of(driver, event));
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call([&](Driver& driver) {
    *event = driver.new_handle<cudaEvent_t>();
    driver.events[*event] = {.device = current_device(), .is_timed = (flags & cudaEventDisableTiming) == 0};
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return releasing_call([&](Driver& driver) {
    driver.state_of(event);
    driver.events.erase(event);
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call([&](Driver& driver) {
    EventState& state = driver.state_of(event);
    const auto& queue = driver.queue_of(stream);
    if (state.device != queue->device)
      throw Failure{cudaErrorInvalidResourceHandle, "the event and the stream are of different devices"};
    state.seconds = std::make_shared<double>();
    if (driver.settings.pace > 0) {
      driver.take_time(*queue, 0);
      *state.seconds = queue->busy_until;
      return;
    }
    driver.queues.push(*queue, {[seconds = state.seconds] { *seconds = now_in_seconds(); }});
    state.mark = Queues::end_of(queue);
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return call([&](Driver& driver) {
    if (!driver.state_of(event).mark.has_passed() || paced_time_of(driver, event) > now_in_seconds())
      throw Failure{cudaErrorNotReady};
  });
}

std::size_t sinoflow::emulator::events_awaited_by_this_thread() { return awaited_events; }

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  ++awaited_events;
  double end = 0;
  const cudaError_t status = call([&](Driver& driver) {
    driver.wait_for(driver.state_of(event).mark);
    end = paced_time_of(driver, event);
  });
  sleep_until(end);
  return status;
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return call([&](Driver& driver) {
    const auto seconds = [&](cudaEvent_t event) {
      const EventState& state = driver.state_of(event);
      if (!state.is_timed || !state.seconds)
        throw Failure{cudaErrorInvalidResourceHandle, "the event has no time"};
      if (!state.mark.has_passed()) throw Failure{cudaErrorNotReady, "the event has not passed"};
      return *state.seconds;
    };
    *milliseconds = static_cast<float>(1000 * (seconds(end) - seconds(start)));
  });
}
