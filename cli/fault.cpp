#include "cli/fault.hpp"

#include <cstdio>

#include "cli/signals.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow {
namespace {

constexpr int failure_status = 1;
constexpr int bug_status = 70;
constexpr int signalled_status = 128;

}  // namespace

Fault fault_of_stopping() {
  Fault fault;
  fault.signal = pending_signal();
  fault.status = fault.signal == 0 ? 0 : signalled_status + fault.signal;
  return fault;
}

Fault current_fault() {
  Fault fault;
  fault.status = failure_status;
  try {
    throw;
  } catch (const Fault& agreed) {
    fault = agreed;
  } catch (const Interrupted&) {
    fault = fault_of_stopping();
  } catch (const std::runtime_error& error) {
    fault.message = error.what();
  } catch (const std::bad_alloc&) {
    fault.message = "the system has no more memory to give\n  Lower --max-memory, or lift 'ulimit -v'.";
  } catch (const std::exception& error) {
    fault.status = bug_status;
    fault.message =
        std::string(error.what()) + "\n  This is a bug in sinoflow. Please report it, with debug.log.";
  }
  return fault;
}

int announce(const Fault& fault) {
  std::fflush(nullptr);
  if (!fault.message.empty()) std::fprintf(stderr, "error: %s\n", fault.message.c_str());
  if (fault.signal != 0) die_of(fault.signal);
  return fault.status;
}

}  // namespace sinoflow
