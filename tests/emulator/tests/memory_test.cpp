#include <sys/mman.h>

#include "runtime/device/cuda/thrust.cuh"
#include "tests/emulator/card/sanitizer.hpp"
#include "tests/emulator/tests/emulated.hpp"

namespace sinoflow::emulator {
namespace {

using EmulatedMemory = Emulated;

TEST_F(EmulatedMemory, StartsPoisonedAndAligned) {
  const float* const values = allocate<float>(1001);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(values) % 256, 0);
  EXPECT_THAT(download(values, 1001), Each(::testing::IsNan()));
}

TEST_F(EmulatedMemory, TheHostCannotTouchIt) {
  const volatile int* const values = upload(counting(4));
  EXPECT_DEATH(std::cout << values[1], "the host touched device memory");
}

__global__ void store(int* values, std::ptrdiff_t index) { values[index] = 7; }

TEST_F(EmulatedMemory, AnOverrunIsAnError) {
  int* const values = allocate(100);
  EXPECT_EQ(error_of_launch(store, {1, 1}, values, 0), "");
  EXPECT_EQ(error_of_launch(store, {1, 1}, values, 99), "");
  for (const int index : {-1, 100}) {
    EXPECT_DEATH(exit_with(error_of_launch(store, {1, 1}, values, index)),
                 "store wrote just outside|use-after-poison");
  }
  for (const int index : {-1'000'000, 128, 1'000'000}) {
    EXPECT_THAT(error_of_launch(store, {1, 1}, values, index), HasSubstr("outside every allocation"));
  }
}

TEST_F(EmulatedMemory, FreedMemoryFaults) {
  auto* const freed = reinterpret_cast<int*>(device->allocate(400).get());
  allocate(100);
  EXPECT_THAT(error_of_launch(store, {1, 1}, freed, 0), HasSubstr("outside every allocation"));
}

struct Nested {
  bool flag;
  struct {
    std::size_t count;
    int* values;
  } inner;
};

__global__ void store_nested(Nested nested) { *nested.inner.values = 7; }

template <class Function>
__global__ void apply(Function function) {
  function();
}

TEST_F(EmulatedMemory, AHostPointerAmongTheArgumentsIsAnError) {
  const auto errors = [&](int* values) {
    const auto capturing = [values] { *values = 7; };
    return std::vector {
      error_of_launch(store, {1, 1}, values, 0),
#if __has_builtin(__builtin_clear_padding)
          error_of_launch(store_nested, {1, 1}, Nested{true, {1, values}}),
          error_of_launch(apply<std::decay_t<decltype(capturing)>>, {1, 1}, capturing),
          error_of([&] { cuda::with_thrust(*stream, {}, [capturing](auto) { capturing(); }); })
#endif
    };
  };
  static int in_program = 0;
  int on_stack = 0;
  std::vector<int> on_heap(1);
  for (int* const values : {&in_program, &on_stack, on_heap.data()}) {
    EXPECT_THAT(errors(values), Each(HasSubstr("was handed a host pointer")));
    EXPECT_EQ(*values, 0);
  }
  EXPECT_THAT(errors(allocate(1)), Each(""));
}

TEST_F(EmulatedMemory, AStalePointerInPaddingIsNoError) {
  Nested nested{};
  const void* const stale = &nested;
  std::memcpy(&nested, &stale, sizeof stale);
  nested.flag = true;
  nested.inner.values = allocate(1);
  EXPECT_EQ(error_of_launch(store_nested, {1, 1}, nested), "");
}

#ifdef SINOFLOW_ADDRESS_SANITIZER
__global__ void double_four(float* values) {
  auto* const four = reinterpret_cast<float4*>(values);
  *four = make_float4(2 * four->x, 2 * four->y, 2 * four->z, 2 * four->w);
}

TEST_F(EmulatedMemory, AMisalignedVectorShowsUnderTheSanitizers) {
  auto* const values = allocate<float>(8);
  EXPECT_EQ(error_of_launch(double_four, {1, 1}, values + 4), "");
  EXPECT_DEATH(error_of_launch(double_four, {1, 1}, values + 2), "misaligned address");
}
#endif

TEST_F(EmulatedMemory, AnOverrunOfTheBudgetIsRefusedBeforeTheCardIsAsked) {
  MemoryBudget budget(1_MiB);
  const DeviceBuffer first(*device, budget, "first", 768_KiB);
  EXPECT_THROW(DeviceBuffer(*device, budget, "second", 256_KiB + 1), std::logic_error);
  EXPECT_EQ(counts().peak_allocated, 768_KiB);
  EXPECT_NO_THROW(DeviceBuffer(*device, budget, "second", 256_KiB));
  EXPECT_EQ(counts().peak_allocated, 1_MiB);
  EXPECT_EQ(counts().allocated, 768_KiB);
}

TEST_F(EmulatedMemory, ABudgetLargerThanTheCardRunsOutOfMemory) {
  reset({.memory = 1_MiB});
  MemoryBudget budget(1_GiB);
  const DeviceBuffer first(*device, budget, "first", 768_KiB);
  EXPECT_EQ(device->free_memory(), 256_KiB);
  EXPECT_THROW(DeviceBuffer(*device, budget, "second", 256_KiB + 1), DeviceError);
  EXPECT_NO_THROW(DeviceBuffer(*device, budget, "second", 256_KiB));
}

TEST_F(EmulatedMemory, CopiesCheckTheirRangesAndDirections) {
  int* const values = allocate(10);
  std::vector<int> host(11);
  EXPECT_EQ(error_of([&] { stream->upload(values, host.data(), 40); }), "");
  EXPECT_EQ(error_of([&] { stream->copy(values, values + 5, 20); }), "");
  EXPECT_THAT(error_of([&] { stream->upload(values, host.data(), 41); }),
              HasSubstr("not within an allocation"));
  EXPECT_THAT(error_of([&] { stream->download(host.data(), values + 1, 40); }),
              HasSubstr("not within an allocation"));
  EXPECT_THAT(error_of([&] { stream->clear(values - 1, 8); }), HasSubstr("not within an allocation"));
  EXPECT_THAT(error_of([&] { stream->upload(host.data(), values, 4); }), HasSubstr("not on the device"));
  EXPECT_THAT(error_of([&] { stream->upload(values, values + 1, 4); }), HasSubstr("not on the host"));
  EXPECT_THAT(error_of([&] { stream->copy(values, values + 4, 20); }), HasSubstr("overlaps"));
}

TEST_F(EmulatedMemory, PinningIsTracked) {
  int* const values = allocate(100);
  std::vector<std::byte> host(400);
  const DeviceMemory pinned = device->pin(std::span(host).subspan(100, 200));
  stream->upload(values, &host[100], 200);
  stream->upload(values, &host[0], 100);
  stream->download(&host[300], values, 30);
  stream->download(&host[150], values, 8);
  stream->finish();
  const Counts counted = counts();
  EXPECT_THAT((std::vector{counted.uploaded, counted.uploaded_unpinned, counted.downloaded,
                           counted.downloaded_unpinned, counted.pinned}),
              ElementsAre(300, 100, 38, 30, 200));
  EXPECT_THAT(error_of([&] { stream->upload(values, &host[99], 2); }), HasSubstr("straddles"));
  EXPECT_THAT(error_of([&] { stream->download(&host[299], values, 2); }), HasSubstr("straddles"));
  EXPECT_THAT(error_of([&] { device->pin(host); }), HasSubstr("already pinned"));
}

TEST_F(EmulatedMemory, GivingUpWhatQueuedWorkNeedsIsAnError) {
  std::vector<int> host(4);
  const auto free_after_kernel = [&](bool waits) {
    void* memory = nullptr;
    cuda::check(cudaMalloc(&memory, 16), "allocate");
    launch(store, {1, 1}, *stream, static_cast<int*>(memory) + 2, 0);
    if (waits) stream->finish();
    cuda::check(cudaFree(memory), "free");
  };
  const auto unpin_after_copy = [&](bool waits) {
    cuda::check(cudaHostRegister(host.data(), 16, cudaHostRegisterDefault), "pin");
    stream->upload(allocate(4), host.data(), 16);
    if (waits) stream->finish();
    cuda::check(cudaHostUnregister(host.data()), "unpin");
  };
  EXPECT_THAT(error_of([&] { free_after_kernel(false); }), HasSubstr("memory that is freed"));
  EXPECT_EQ(error_of([&] { free_after_kernel(true); }), "");
  EXPECT_THAT(error_of([&] { unpin_after_copy(false); }), HasSubstr("memory that is unpinned"));
  EXPECT_EQ(error_of([&] { unpin_after_copy(true); }), "");
}

TEST_F(EmulatedMemory, UnmappingPinnedMemoryIsAnError) {
  void* const page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const std::span bytes(static_cast<std::byte*>(page), 4096);
  EXPECT_EQ(error_of([&] { device->pin(bytes); }), "");
  const auto unmap_too_early = [&] {
    const DeviceMemory pinned = device->pin(bytes);
    munmap(page, 4096);
  };
  EXPECT_THAT(error_of(unmap_too_early), HasSubstr("unmapped while pinned"));
}

}  // namespace
}  // namespace sinoflow::emulator
