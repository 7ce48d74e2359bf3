#include "engine/job/fault.hpp"

#include <thread>

#include "engine/job/process_owner.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/stopwatch.hpp"

namespace sinoflow::engine {

void StopRequest::defer_signals() const {
  if (owner != nullptr) owner->defer_signals();
}

int StopRequest::signal() const { return owner != nullptr ? owner->pending_signal() : 0; }

Fault current_fault(const StopRequest& stop) {
  try {
    throw;
  } catch (const Fault& agreed) {
    return agreed;
  } catch (const Interrupted&) {
    return stop.as_fault();
  } catch (const std::runtime_error& error) {
    return Fault(Fault::Kind::failed, error.what());
  } catch (const std::bad_alloc&) {
    return Fault(Fault::Kind::failed,
                 "the system has no more memory to give\n  Lower --max-memory, or lift 'ulimit -v'.");
  } catch (const std::exception& error) {
    return Fault(Fault::Kind::bug, std::string(error.what()) +
                                       "\n  This is a bug in sinoflow. Please report it, with debug.log.");
  }
}

void StopRequest::sleep(double seconds) const {
  for (const Stopwatch watch; !is_made(); std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    if (watch.seconds() >= seconds) return;
  }
  throw Interrupted();
}

void throw_as_error(const Fault& fault) {
  if (fault.kind == Fault::Kind::stopped) throw Interrupted();
  throw Error(fault.message);
}

}  // namespace sinoflow::engine
