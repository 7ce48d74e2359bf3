#pragma once

#include <deque>
#include <vector>

#include "runtime/core/bytes.hpp"
#include "tests/emulator/card/fibre.hpp"

namespace sinoflow::emulator {

/// A fibre serves one thread after another, until one has to wait. So a kernel that never does needs no
/// switch.
class FibrePool {
 public:
  Fibre& take(void (*entry)()) {
    // Thrust's sorts keep large tables on the stack.
    if (idle_.empty()) return all_.emplace_back(entry, all_.empty() ? 16_MiB : 256_KiB);
    Fibre& fibre = *idle_.back();
    idle_.pop_back();
    return fibre;
  }

  void give_back(Fibre& fibre) { idle_.push_back(&fibre); }

  /// Between kernels: the one with the large stack is taken first.
  void line_up() {
    idle_.clear();
    for (auto fibre = all_.rbegin(); fibre != all_.rend(); ++fibre) idle_.push_back(&*fibre);
  }

  /// After a failure, which leaves them in the middle of the kernel.
  void discard() { all_.clear(); }

 private:
  std::deque<Fibre> all_;
  std::vector<Fibre*> idle_;
};

}  // namespace sinoflow::emulator
