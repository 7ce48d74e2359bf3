// The layouts are those of PTX's manual, under "Matrix Fragments for mma.m16n8k16" and "ldmatrix".
#include "tests/emulator/card/tensor_cores.hpp"

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <array>
#include <vector>

#include "tests/emulator/card/failure.hpp"

namespace sinoflow::emulator {
namespace {

constexpr unsigned all_lanes = 0xFFFFFFFF;
constexpr std::size_t most_block_threads = 1024;

/// What the lanes of a warp bring to an instruction.
struct Operands {
  float a[16][16];
  /// By column.
  float b[8][16];
  const uint4* rows[warpSize];
};

struct Copy {
  uint4* to;
  /// Null for zeros.
  const uint4* from;
};

struct Copies {
  std::vector<Copy> started;
  std::size_t committed = 0;
};

bool tensor_cores_exist = false;
bool has_copied = false;
std::array<Operands, most_block_threads / warpSize> operands_by_warp;
std::array<Copies, most_block_threads> copies_by_thread;

unsigned own_thread() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }

void require_tensor_cores(Site site) {
  if (!tensor_cores_exist) trap("it needs sm_80", site);
}

void require_aligned(const void* address, Site site) {
  if (reinterpret_cast<std::uintptr_t>(address) % sizeof(uint4) != 0)
    trap("an address is not aligned to 16", site);
}

void unpack(unsigned pair, float* to) {
  to[0] = __low2float(std::bit_cast<__half2>(pair));
  to[1] = __high2float(std::bit_cast<__half2>(pair));
}

}  // namespace

void reset_tensor_cores(bool exist) {
  tensor_cores_exist = exist;
  if (std::exchange(has_copied, false)) copies_by_thread = {};
}

void multiply_add(float (&c)[4], const unsigned (&a)[4], unsigned b0, unsigned b1, Site site) {
  require_tensor_cores(site);
  Operands& operands = operands_by_warp[own_thread() / warpSize];
  const std::size_t g = own_lane() / 4;
  const std::size_t t = own_lane() % 4;
  for (std::size_t n = 0; n < 4; ++n) unpack(a[n], &operands.a[g + n % 2 * 8][2 * t + n / 2 * 8]);
  unpack(b0, &operands.b[g][2 * t]);
  unpack(b1, &operands.b[g][2 * t + 8]);
  meet_warp(all_lanes, 0, 0, site);
  for (std::size_t n = 0; n < 4; ++n) {
    double sum = c[n];
    for (std::size_t k = 0; k < 16; ++k) sum += operands.a[g + n / 2 * 8][k] * operands.b[2 * t + n % 2][k];
    c[n] = static_cast<float>(sum);
  }
  meet_warp(all_lanes, 0, 0, site);
}

void load_transposed(unsigned (&b)[4], const uint4* row, Site site) {
  require_tensor_cores(site);
  require_aligned(row, site);
  auto& rows = operands_by_warp[own_thread() / warpSize].rows;
  const unsigned lane = own_lane();
  rows[lane] = row;
  meet_warp(all_lanes, 0, 0, site);
  const auto element = [&](unsigned number) -> unsigned {
    return std::bit_cast<std::array<std::uint16_t, 8>>(*rows[number])[lane / 4];
  };
  for (unsigned matrix = 0; matrix < 4; ++matrix) {
    const unsigned first = 8 * matrix + 2 * (lane % 4);
    b[matrix] = element(first) | element(first + 1) << 16;
  }
  meet_warp(all_lanes, 0, 0, site);
}

void copy_or_clear(uint4* to, const uint4* from, bool exists, Site site) {
  require_tensor_cores(site);
  require_aligned(to, site);
  require_aligned(from, site);
  std::memset(to, poison, sizeof *to);
  copies_by_thread[own_thread()].started.push_back({to, exists ? from : nullptr});
  has_copied = true;
}

void commit_copies() {
  Copies& own = copies_by_thread[own_thread()];
  own.committed = own.started.size();
}

void wait_for_copies() {
  Copies& own = copies_by_thread[own_thread()];
  const auto end = own.started.begin() + static_cast<std::ptrdiff_t>(std::exchange(own.committed, 0));
  for (auto copy = own.started.begin(); copy != end; ++copy)
    *copy->to = copy->from == nullptr ? uint4{} : *copy->from;
  own.started.erase(own.started.begin(), end);
}

}  // namespace sinoflow::emulator
