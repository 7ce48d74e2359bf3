// Each thread runs until it must wait for others, and each warp as far as it can before the next one starts.
// That is as far from lockstep as a card may go, so a missing barrier shows.
#include "tests/emulator/card/launcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <optional>
#include <random>

#include "runtime/core/bytes.hpp"
#include "tests/emulator/card/dynamic_shared.hpp"
#include "tests/emulator/card/fibre_pool.hpp"
#include "tests/emulator/card/kernel_symbols.hpp"
#include "tests/emulator/card/tensor_cores.hpp"
#include "tests/emulator/language/cooperation.hpp"

namespace sinoflow::emulator {
namespace {

constexpr unsigned lanes = warpSize;

std::size_t volume(dim3 size) { return std::size_t{size.x} * size.y * size.z; }

uint3 index_in(dim3 size, std::size_t number) {
  return make_uint3(number % size.x, number / size.x % size.y, number / size.x / size.y);
}

bool same(Site a, Site b) {
  return a.line == b.line && (a.file == b.file || std::strcmp(a.file, b.file) == 0);
}

struct Thread {
  uint3 index{};
  unsigned number = 0;
  /// Null unless it has begun and not ended.
  Fibre* fibre = nullptr;
  // Where it waits or last waited, and what it brought there.
  Site site{};
  unsigned mask = 0;
  unsigned source = 0;
  std::uint64_t given = 0;
  Exchanged received{};
};

FibrePool fibres;
DynamicShared dynamic_shared;
// Seeded, so that a test which fails does so every time.
std::minstd_rand chance;

class Grid;
Grid* running = nullptr;
thread_local bool runs_here = false;

class Grid {
 public:
  Grid(const cudaLaunchConfig_t& config, const Kernel& kernel, int sm)
      : kernel_(kernel),
        sm_(sm),
        facts_(facts_of(kernel.address)),
        blocks_(volume(config.gridDim)),
        threads_(volume(config.blockDim)),
        waiting_lanes_(divide_up(threads_.size(), lanes)),
        ready_(threads_.size()) {
    gridDim = config.gridDim;
    blockDim = config.blockDim;
    for (unsigned number = 0; number < threads_.size(); ++number)
      threads_[number] = {index_in(blockDim, number), number};
    choose_orders();
  }

  std::optional<Failure> run() {
    current_ = &next_thread();
    current_->fibre = &fibres.take(serve);
    host_.switch_to(*current_->fibre);
    return failure_;
  }

  unsigned meet_block(bool vote, Site site) {
    current_->site = site;
    if (at_barrier_ == 0) barrier_ = site;
    if (!same(site, barrier_)) {
      fail(cudaErrorLaunchFailure, "it is at the barrier at {}:{}, and others at {}:{}", site.file, site.line,
           barrier_.file, barrier_.line);
    }
    votes_ += vote;
    if (++at_barrier_ == threads_.size()) {
      at_barrier_ = 0;
      result_ = std::exchange(votes_, 0);
      make_all_ready();
    }
    wait();
    return result_;
  }

  Exchanged meet_warp(unsigned mask, std::uint64_t value, unsigned source, Site site) {
    Thread& self = *current_;
    const unsigned lane = self.number % lanes;
    const std::size_t first = self.number - lane;
    if ((mask >> lane & 1) == 0)
      fail(cudaErrorLaunchFailure, "it is not in its own mask at {}:{}", site.file, site.line);
    // A block's last warp may be short.
    if (threads_.size() - first < lanes) mask &= (1U << (threads_.size() - first)) - 1;
    self.site = site;
    self.mask = mask;
    self.source = source;
    self.given = value;
    unsigned& waiting = waiting_lanes_[first / lanes];
    waiting |= 1U << lane;
    if ((waiting & mask) == mask && exchange(&threads_[first], mask, site)) waiting &= ~mask;
    wait();
    return self.received;
  }

  /// The stack is abandoned, so nothing on it may own memory: hence the cause comes unformatted.
  template <class... Values>
  [[noreturn]] void fail(cudaError_t code, const char* cause, const Values&... values) {
    const auto [x, y, z] = current_->index;
    failure_ = {code,
                fmt::format("{}, thread ({}, {}, {}) of block ({}, {}, {}): {}", facts_.name, x, y, z,
                            blockIdx.x, blockIdx.y, blockIdx.z, fmt::format(fmt::runtime(cause), values...))};
    current_->fibre->switch_to(host_);
    std::abort();
  }

 private:
  void choose_orders() {
    std::iota(lane_order_.begin(), lane_order_.end(), 0);
    std::shuffle(lane_order_.begin(), lane_order_.end(), chance);
    std::vector<std::size_t> warps(waiting_lanes_.size());
    std::iota(warps.begin(), warps.end(), 0);
    std::shuffle(warps.begin(), warps.end(), chance);
    for (const std::size_t warp : warps) {
      for (const unsigned lane : lane_order_) {
        if (warp * lanes + lane < threads_.size()) thread_order_.push_back(&threads_[warp * lanes + lane]);
      }
    }
    // Any step that shares no factor with their number visits every block.
    block_ = chance() % blocks_;
    do block_step_ = 1 + chance() % blocks_;
    while (std::gcd(block_step_, blocks_) != 1);
  }

  /// Forwards or backwards, so that either of any two threads is sometimes the first.
  void make_all_ready() {
    if (chance() % 2 == 0)
      std::copy(thread_order_.begin(), thread_order_.end(), ready_.begin());
    else
      std::copy(thread_order_.rbegin(), thread_order_.rend(), ready_.begin());
    ready_count_ = threads_.size();
  }

  void start_block() {
    ++blocks_begun_;
    block_ = (block_ + block_step_) % blocks_;
    blockIdx = index_in(gridDim, block_);
    for (const std::span<std::byte> variable : facts_.shared_variables)
      std::memset(variable.data(), poison, variable.size());
    dynamic_shared.start_block();
    reset_tensor_cores(sm_ >= 80);
    unfinished_ = threads_.size();
    make_all_ready();
  }

  /// False where some of these lanes wait for something else.
  bool exchange(Thread* warp, unsigned mask, Site site) {
    unsigned votes = 0;
    for (unsigned rest = mask; rest != 0; rest &= rest - 1) {
      const int lane = std::countr_zero(rest);
      if (warp[lane].mask != mask || !same(warp[lane].site, site)) return false;
      votes |= static_cast<unsigned>(warp[lane].given != 0) << lane;
    }
    const unsigned flip = chance() % 2 == 0 ? 0 : lanes - 1;
    for (unsigned place = 0; place < lanes; ++place) {
      const unsigned lane = lane_order_[place ^ flip];
      if ((mask >> lane & 1) == 0) continue;
      Thread& thread = warp[lane];
      thread.received = {(mask >> thread.source & 1) != 0 ? warp[thread.source].given : ~std::uint64_t{0},
                         votes};
      ready_[ready_count_++] = &thread;
    }
    return true;
  }

  [[noreturn]] void fail_in_deadlock() {
    const auto is_in_warp = [&](const Thread& thread) {
      return (waiting_lanes_[thread.number / lanes] >> thread.number % lanes & 1) != 0;
    };
    const auto stuck = std::find_if(threads_.begin(), threads_.end(), is_in_warp);
    if (stuck == threads_.end()) {
      fail(cudaErrorLaunchFailure, "some threads skip the barrier at {}:{}", barrier_.file, barrier_.line);
    }
    fail(cudaErrorLaunchFailure, "some lanes skip the shuffle, vote or __syncwarp at {}:{}", stuck->site.file,
         stuck->site.line);
  }

  Thread& next_thread() {
    if (ready_count_ == 0) {
      if (unfinished_ > 0) fail_in_deadlock();
      start_block();
    }
    Thread& thread = *ready_[--ready_count_];
    threadIdx = thread.index;
    return thread;
  }

  void wait() {
    Fibre& own = *current_->fibre;
    current_ = &next_thread();
    if (current_->fibre == nullptr) current_->fibre = &fibres.take(serve);
    if (current_->fibre != &own) own.switch_to(*current_->fibre);
  }

  /// Returns when this fibre has been given a new thread, which may be of a later kernel.
  void end_thread() {
    Thread& ended = *current_;
    Fibre& own = *ended.fibre;
    if (--unfinished_ == 0 && blocks_begun_ == blocks_) return own.switch_to(host_);
    current_ = &next_thread();
    ended.fibre = nullptr;
    if (current_->fibre == nullptr) {
      current_->fibre = &own;
      return;
    }
    fibres.give_back(own);
    own.switch_to(*current_->fibre);
  }

  /// False if it threw, which only what Thrust calls can do.
  bool run_thread() {
    try {
      kernel_.body();
      return true;
    } catch (const std::exception& error) {
      thrown_ = error.what();
      return false;
    }
  }

  static void serve() {
    while (running->run_thread()) running->end_thread();
    running->fail(cudaErrorLaunchFailure, "{}", running->thrown_);
  }

  const Kernel& kernel_;
  int sm_;
  const KernelFacts& facts_;
  Fibre host_;
  std::optional<Failure> failure_;
  std::string thrown_;

  std::size_t blocks_;
  std::size_t blocks_begun_ = 0;
  std::size_t block_ = 0;
  std::size_t block_step_ = 1;

  std::vector<Thread> threads_;
  std::vector<Thread*> thread_order_;
  std::array<unsigned, lanes> lane_order_{};
  /// A mask for each warp.
  std::vector<unsigned> waiting_lanes_;
  /// A stack, so that lanes which have just met go on before any other warp.
  std::vector<Thread*> ready_;
  std::size_t ready_count_ = 0;
  std::size_t unfinished_ = 0;
  Thread* current_ = nullptr;

  Site barrier_;
  std::size_t at_barrier_ = 0;
  unsigned votes_ = 0;
  unsigned result_ = 0;
};

}  // namespace

void check_limits(const cudaLaunchConfig_t& config, const Kernel& kernel, std::size_t allowed_shared) {
  const KernelFacts& facts = facts_of(kernel.address);
  const auto check = [&](const char* what, std::size_t value, std::size_t least, std::size_t most) {
    if (value >= least && value <= most) return;
    throw Failure{cudaErrorInvalidConfiguration,
                  fmt::format("{} has {} {}, outside {} to {}", facts.name, value, what, least, most)};
  };
  check("blocks along x", config.gridDim.x, 1, 0x7FFFFFFF);
  check("blocks along y", config.gridDim.y, 1, 65535);
  check("blocks along z", config.gridDim.z, 1, 65535);
  check("threads along z", config.blockDim.z, 1, 64);
  check("threads in a block", volume(config.blockDim), 1, facts.most_threads);
  check("bytes of shared memory", facts.shared_bytes + config.dynamicSmemBytes, 0,
        allowed_shared > 0 ? facts.shared_bytes + allowed_shared : most_shared_bytes);
}

void run_grid(const cudaLaunchConfig_t& config, const Kernel& kernel, int sm) {
  Grid grid(config, kernel, sm);
  dynamic_shared.start_kernel(config.dynamicSmemBytes);
  fibres.line_up();
  running = &grid;
  runs_here = true;
  const std::optional<Failure> failure = grid.run();
  runs_here = false;
  running = nullptr;
  if (failure) {
    fibres.discard();
    throw Failure(*failure);
  }
  if (dynamic_shared.was_overrun()) {
    throw Failure{cudaErrorIllegalAddress,
                  facts_of(kernel.address).name + " wrote past its dynamic shared memory"};
  }
}

void fail_running_kernel(const char* cause) {
  if (runs_here) running->fail(cudaErrorIllegalAddress, cause);
}

unsigned meet_block(bool vote, Site site) { return running->meet_block(vote, site); }

Exchanged meet_warp(unsigned mask, std::uint64_t value, unsigned source, Site site) {
  return running->meet_warp(mask, value, source, site);
}

void trap(const char* cause, Site site) {
  running->fail(cudaErrorLaunchFailure, "{} at {}:{}", cause, site.file, site.line);
}

void* dynamic_shared_memory() { return dynamic_shared.data(); }

}  // namespace sinoflow::emulator
