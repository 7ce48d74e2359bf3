// The calls on streams and events.
#include <cuda_runtime.h>

#include <chrono>

#include "tests/emulator/card/driver.hpp"

using namespace sinoflow::emulator;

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
  return call([&](Driver& driver) { driver.wait_for(Queues::end_of(driver.queue_of(stream))); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return call([&](Driver& driver) {
    driver.queues.push(*driver.queue_of(stream), {.after = driver.state_of(event).mark});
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
    driver.queues.push(*queue, {[seconds = state.seconds] {
      *seconds = std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
    }});
    state.mark = Queues::end_of(queue);
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return call([&](Driver& driver) {
    if (!driver.state_of(event).mark.has_passed()) throw Failure{cudaErrorNotReady};
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call([&](Driver& driver) { driver.wait_for(driver.state_of(event).mark); });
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
