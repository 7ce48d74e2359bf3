#include <set>

#include "tests/emulator/tests/emulated.hpp"

namespace sinoflow::emulator {
namespace {

using EmulatedKernel = Emulated;

constexpr unsigned threads = 96;

__global__ void take_tickets(int* next, int* tickets) {
  const unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  const unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  tickets[block * blockDim.x * blockDim.y * blockDim.z + thread] = atomicAdd(next, 1);
}

TEST_F(EmulatedKernel, RunsEachThreadOnceInAnOrderThatChanges) {
  constexpr std::size_t all = (3 * 2 * 4) * (7 * 3 * 2);
  std::set<std::vector<int>> orders;
  for (int round = 0; round < 4; ++round) {
    int* const tickets = allocate(all);
    launch(take_tickets, {{3, 2, 4}, {7, 3, 2}}, *stream, upload(std::vector{0}), tickets);
    std::vector<int> order = download(tickets, all);
    orders.insert(order);
    std::sort(order.begin(), order.end());
    EXPECT_EQ(order, counting(all));
  }
  EXPECT_EQ(orders.size(), 4);
}

/// Twice, so the values end as they began. One barrier guards the reads, and the other the next writes.
__global__ void reverse_twice(int* values, bool before_reading, bool before_writing) {
  __shared__ int tile[threads];
  int value = values[threadIdx.x];
  for (int round = 0; round < 2; ++round) {
    tile[threadIdx.x] = value;
    if (before_reading) __syncthreads();
    value = tile[threads - 1 - threadIdx.x];
    if (before_writing) __syncthreads();
  }
  values[threadIdx.x] = value;
}

TEST_F(EmulatedKernel, AMissingBarrierSpoilsTheResult) {
  const auto result = [&](bool before_reading, bool before_writing) {
    int* const values = upload(counting(threads));
    launch(reverse_twice, {1, threads}, *stream, values, before_reading, before_writing);
    return download(values, threads);
  };
  for (int round = 0; round < 10; ++round) {
    EXPECT_EQ(result(true, true), counting(threads));
    EXPECT_NE(result(false, true), counting(threads));
    EXPECT_NE(result(true, false), counting(threads));
  }
}

__global__ void read_neighbour(int* values, bool waits) {
  int* const tile = cuda::dynamic_shared<int>();
  tile[threadIdx.x] = 5;
  if (waits) __syncwarp();
  values[threadIdx.x] = tile[threadIdx.x ^ 1];
}

TEST_F(EmulatedKernel, AWarpIsNotInLockstep) {
  int* const values = allocate(32);
  launch(read_neighbour, {1, 32, 128}, *stream, values, true);
  EXPECT_THAT(download(values, 32), Each(5));
  launch(read_neighbour, {1, 32, 128}, *stream, values, false);
  EXPECT_THAT(download(values, 32), ::testing::Contains(unset));
}

__device__ int& helpers_variable() {
  __shared__ int variable;
  return variable;
}

template <int size>
__global__ void find_leftovers(int* found) {
  __shared__ int own[size];
  for (int* const place : {&own[size - 1], &helpers_variable(), cuda::dynamic_shared<int>()}) {
    if (std::exchange(*place, 0) != unset) atomicAdd(found, 1);
  }
}

TEST_F(EmulatedKernel, SharedMemoryIsPoisonedForEachBlock) {
  int* const found = upload(std::vector{0});
  launch(find_leftovers<100>, {5, 1, 4}, *stream, found);
  EXPECT_THAT(download(found, 1), ElementsAre(0));
  launch(find_leftovers<100>, {5, 2, 4}, *stream, found);
  EXPECT_THAT(download(found, 1), ElementsAre(5 * 3));
}

__global__ void write_shared(int index) { cuda::dynamic_shared<int>()[index] = 0; }

TEST_F(EmulatedKernel, AWritePastDynamicSharedMemoryIsAnError) {
  EXPECT_EQ(error_of_launch(write_shared, {1, 1, 40}, 9), "");
  EXPECT_DEATH(exit_with(error_of_launch(write_shared, {1, 1, 40}, 10)),
               "wrote past its dynamic|use-after-poison");
}

__global__ void leave_before_barrier(unsigned staying) {
  if (threadIdx.x >= staying) return;
  __syncthreads();
}

__global__ void part_at_barriers(unsigned first) {
  if (threadIdx.x < first) {  // NOLINT(bugprone-branch-clone)
    __syncthreads();
  } else {
    __syncthreads();
  }
}

__global__ void shuffle_among(unsigned lanes, unsigned mask) {
  if (threadIdx.x < lanes) __shfl_sync(mask, 1, 0);
}

TEST_F(EmulatedKernel, ABarrierOrShuffleThatSomeSkipIsAnError) {
  EXPECT_THAT(
      error_of_launch(leave_before_barrier, {3, threads}, threads - 1),
      AllOf(HasSubstr("leave_before_barrier"), HasSubstr("skip the barrier"), HasSubstr("kernel_test.cpp")));
  EXPECT_EQ(error_of_launch(leave_before_barrier, {3, threads}, threads), "");
  EXPECT_THAT(error_of_launch(part_at_barriers, {1, threads}, 32), HasSubstr("and others at"));
  EXPECT_EQ(error_of_launch(part_at_barriers, {1, threads}, 0), "");
  EXPECT_THAT(error_of_launch(shuffle_among, {1, 32}, 16, whole_warp), HasSubstr("skip the shuffle"));
  EXPECT_THAT(error_of_launch(shuffle_among, {1, 32}, 17, 0xFFFF), HasSubstr("not in its own mask"));
  EXPECT_EQ(error_of_launch(shuffle_among, {1, 32}, 16, 0xFFFF), "");
}

struct Heard {
  int chosen, up, down, crossed, absent;
  double wide;
  unsigned ballot;
  int any, all, count, block_any, block_all;
};

__global__ void talk(Heard* all_heard) {
  const int own = static_cast<int>(threadIdx.x + blockDim.x * threadIdx.y);
  all_heard[own] = {.chosen = __shfl_sync(whole_warp, own, 11, 8),
                    .up = __shfl_up_sync(whole_warp, own, 3, 16),
                    .down = __shfl_down_sync(whole_warp, own, 5),
                    .crossed = __shfl_xor_sync(whole_warp, own, 8, 8),
                    .absent = __shfl_xor_sync(own % 32 < 16 ? 0xFFFF : 0xFFFF0000, own, 16),
                    .wide = __shfl_xor_sync(whole_warp, own + 0.1, 1),
                    .ballot = __ballot_sync(whole_warp, own % 4 == 1),
                    .any = __any_sync(whole_warp, own == 40),
                    .all = __all_sync(whole_warp, own != 40),
                    .count = __syncthreads_count(own < 50),
                    .block_any = __syncthreads_or(own == 40),
                    .block_all = __syncthreads_and(own != 40)};
}

TEST_F(EmulatedKernel, ShufflesAndVotesFollowTheProgrammingGuide) {
  auto* const on_device = allocate<Heard>(64);
  launch(talk, {1, {16, 4}}, *stream, on_device);
  const std::vector<Heard> all_heard = download(on_device, 64);
  for (int own = 0; own < 64; ++own) {
    EXPECT_THAT(
        all_heard[own],
        ::testing::FieldsAre(own / 8 * 8 + 3, own % 16 < 3 ? own : own - 3, own % 32 < 27 ? own + 5 : own,
                             own & ~8, unset, (own ^ 1) + 0.1, 0x22222222U, own >= 32, own < 32, 50, 1, 0))
        << own;
  }
}

__global__ void vote(unsigned* ballots) { ballots[threadIdx.x] = __ballot_sync(whole_warp, 1); }

TEST_F(EmulatedKernel, AShortLastWarpDoesNotWaitForLanesThatItLacks) {
  auto* const ballots = allocate<unsigned>(35);
  launch(vote, {1, 35}, *stream, ballots);
  EXPECT_THAT(download(ballots + 31, 4), ElementsAre(whole_warp, 7, 7, 7));
}

__global__ void idle() {}

TEST_F(EmulatedKernel, LaunchLimitsAreEnforced) {
  for (const cuda::Launch& shape :
       {cuda::Launch{1, 1024}, {1, {1, 1, 64}}, {{1, 65535}, 1}, {1, 1, 48_KiB}}) {
    EXPECT_EQ(error_of_launch(idle, shape), "");
  }
  for (const cuda::Launch& shape : {cuda::Launch{1, 1025},
                                    {1, {33, 32}},
                                    {1, {1, 1, 65}},
                                    {1, 0},
                                    {0, 1},
                                    {1U << 31, 1},
                                    {{1, 65536}, 1},
                                    {{1, 1, 65536}, 1},
                                    {1, 1, 48_KiB + 1}}) {
    EXPECT_THAT(error_of_launch(idle, shape), HasSubstr("invalid configuration"));
  }
}

TEST_F(EmulatedKernel, StaticSharedMemoryCountsTowardsTheLimit) {
  int* const found = upload(std::vector{0});
  EXPECT_EQ(error_of_launch(find_leftovers<1024>, {1, 1, 43_KiB}, found), "");
  EXPECT_THAT(error_of_launch(find_leftovers<1024>, {1, 1, 45_KiB}, found),
              HasSubstr("bytes of shared memory"));
}

#ifdef SINOFLOW_EMULATES_LAUNCH_BOUNDS
template <unsigned most>
__global__ void __launch_bounds__(most, 2) bounded() {}

TEST_F(EmulatedKernel, LaunchBoundsAreEnforced) {
  EXPECT_EQ(error_of_launch(bounded<64>, {1, 64}), "");
  EXPECT_THAT(error_of_launch(bounded<64>, {1, 96}), HasSubstr("96 threads in a block"));
  EXPECT_EQ(error_of_launch(bounded<96>, {1, 96}), "");
}
#endif

template <class T>
constexpr bool adds_atomically = requires(T value) {
  atomicAdd(&value, value);
};
static_assert(adds_atomically<unsigned> && !adds_atomically<float> && !adds_atomically<double>);

TEST(EmulatedIntrinsics, ConvertAndPermuteAsOnACard) {
  EXPECT_EQ(__float2int_rn(2.5F), 2);
  EXPECT_EQ(__float2int_rd(-0.5F), -1);
  EXPECT_EQ(__float2int_rz(NAN), 0);
  EXPECT_EQ(__float2int_rz(1e20F), std::numeric_limits<int>::max());
  EXPECT_EQ(__float2uint_rz(-3), 0);
  EXPECT_EQ(__byte_perm(0x33221100, 0x77665544, 0x7250), 0x77225500);
  EXPECT_EQ(__vminu2(0x0001FFFF, 0xFFFF0002), 0x00010002);
  EXPECT_EQ(__brev(6), 0x60000000);
  EXPECT_EQ(cospif(1000.5F), 0);
  EXPECT_EQ(min(NAN, 2.0F), 2);
}

}  // namespace
}  // namespace sinoflow::emulator
