#pragma once

#include <cstddef>

// swapcontext makes a system call at each switch, and so is some fifty times slower.
#if !defined(__x86_64__) && !defined(SINOFLOW_PORTABLE_FIBRES)
#define SINOFLOW_PORTABLE_FIBRES
#endif

#ifdef SINOFLOW_PORTABLE_FIBRES
#include <ucontext.h>
#endif

namespace sinoflow::emulator {

/// A stack, and the point at which its code was left.
class Fibre {
 public:
  /// Stands for the stack of the thread that first switches away from it.
  Fibre() = default;
  /// `entry` starts at the first switch to it, and never returns.
  Fibre(void (*entry)(), std::size_t stack_bytes);
  Fibre(const Fibre&) = delete;
  Fibre& operator=(const Fibre&) = delete;
  ~Fibre();

  /// Called on the running fibre. Returns when another switches back.
  void switch_to(Fibre& next);

 private:
  static void begin();
  void arrive();

  void (*entry_)() = nullptr;
  const void* stack_ = nullptr;
  std::size_t stack_bytes_ = 0;
  [[maybe_unused]] void* sanitizer_state_ = nullptr;
#ifdef SINOFLOW_PORTABLE_FIBRES
  ucontext_t context_{};
#else
  void* stack_pointer_ = nullptr;
#endif
};

}  // namespace sinoflow::emulator
