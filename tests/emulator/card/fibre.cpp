#include "tests/emulator/card/fibre.hpp"

#include <sys/mman.h>

#include <new>

#include "tests/emulator/card/sanitizer.hpp"

#ifndef SINOFLOW_PORTABLE_FIBRES
/// Pushes the six registers that a call must keep, changes stacks, and pops those of the other side.
extern "C" void sinoflow_switch_stacks(void** left, void* entered);
asm(R"(
  .pushsection .text
  .globl sinoflow_switch_stacks
  .type sinoflow_switch_stacks, @function
sinoflow_switch_stacks:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .size sinoflow_switch_stacks, . - sinoflow_switch_stacks
  .popsection
)");
#endif

namespace sinoflow::emulator {
namespace {

constexpr std::size_t guard_bytes = 64 << 10;

// Only one thread runs fibres at a time.
Fibre* left = nullptr;
Fibre* entered = nullptr;

}  // namespace

Fibre::Fibre(void (*entry)(), std::size_t stack_bytes) : entry_(entry), stack_bytes_(stack_bytes) {
  void* const mapping = mmap(nullptr, guard_bytes + stack_bytes, PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  std::byte* const stack = static_cast<std::byte*>(mapping) + guard_bytes;
  if (mprotect(stack, stack_bytes, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  stack_ = stack;

  // Or the tops of all stacks would compete for the same few sets of the cache.
  static std::size_t made = 0;
  const std::size_t usable = stack_bytes - made++ * 448 % 32768;
#ifdef SINOFLOW_PORTABLE_FIBRES
  getcontext(&context_);
  context_.uc_stack = {.ss_sp = stack, .ss_size = usable};
  makecontext(&context_, begin, 0);
#else
  // Six registers, where to return to, and a null return address for `begin` itself.
  void** const frame = reinterpret_cast<void**>(stack + usable) - 8;
  frame[6] = reinterpret_cast<void*>(begin);
  stack_pointer_ = frame;
#endif
}

Fibre::~Fibre() {
  if (entry_ == nullptr) return;
  ASAN_UNPOISON_MEMORY_REGION(stack_, stack_bytes_);
  munmap(static_cast<std::byte*>(const_cast<void*>(stack_)) - guard_bytes, guard_bytes + stack_bytes_);
}

void Fibre::switch_to(Fibre& next) {
  left = this;
  entered = &next;
#ifdef SINOFLOW_ADDRESS_SANITIZER
  __sanitizer_start_switch_fiber(&sanitizer_state_, next.stack_, next.stack_bytes_);
#endif
#ifdef SINOFLOW_PORTABLE_FIBRES
  swapcontext(&context_, &next.context_);
#else
  sinoflow_switch_stacks(&stack_pointer_, next.stack_pointer_);
#endif
  arrive();
}

void Fibre::begin() {
  entered->arrive();
  entered->entry_();
}

void Fibre::arrive() {
#ifdef SINOFLOW_ADDRESS_SANITIZER
  // This is also how the bounds of a thread's own stack become known.
  __sanitizer_finish_switch_fiber(sanitizer_state_, &left->stack_, &left->stack_bytes_);
#endif
}

}  // namespace sinoflow::emulator
