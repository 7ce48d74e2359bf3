#include <thread>

#include "tests/emulator/tests/emulated.hpp"

namespace sinoflow::emulator {
namespace {

using EmulatedStream = Emulated;

__global__ void increment(int* value) { ++*value; }
__global__ void crash() { __trap(); }

TEST_F(EmulatedStream, AMissingWaitForAWriteGivesWrongData) {
  const auto result = [&](bool waits) {
    const int given = 5;
    int* const value = allocate(1);
    const auto uploads = device->make_stream();
    uploads->upload(value, &given, sizeof given);
    if (waits) stream->wait_for(*uploads->record());
    return download(value, 1).front();
  };
  EXPECT_EQ(result(true), 5);
  EXPECT_EQ(result(false), unset);
}

TEST_F(EmulatedStream, AMissingWaitForAReadGivesWrongDataInTheHastyOrder) {
  reset({.order = Order::hasty});
  const auto result = [&](bool waits) {
    int* const value = upload(std::vector{5});
    int read = 0;
    stream->download(&read, value, sizeof read);
    const auto other = device->make_stream();
    if (waits) other->wait_for(*stream->record());
    other->clear(value, sizeof(int));
    stream->finish();
    return read;
  };
  EXPECT_EQ(result(true), 5);
  EXPECT_EQ(result(false), 0);
}

TEST_F(EmulatedStream, AHostBufferThatIsReusedTooEarlyGivesWrongData) {
  const auto result = [&](bool waits) {
    int* const value = allocate(1);
    int staged = 5;
    stream->upload(value, &staged, sizeof staged);
    if (waits) stream->record()->wait();
    staged = 6;
    return download(value, 1).front();
  };
  EXPECT_EQ(result(true), 5);
  EXPECT_EQ(result(false), 6);
}

TEST_F(EmulatedStream, AWaitRunsNoMoreThanItCoversAndAQueryNothing) {
  const int* const value = upload(std::vector{5});
  int first = 0;
  int second = 0;
  stream->download(&first, value, sizeof(int));
  const auto between = stream->record();
  stream->download(&second, value, sizeof(int));
  const auto after = stream->record();

  EXPECT_FALSE(between->has_passed());
  EXPECT_EQ(first, 0);
  const auto other = device->make_stream();
  other->wait_for(*between);
  other->finish();
  EXPECT_TRUE(between->has_passed());
  EXPECT_FALSE(after->has_passed());
  EXPECT_EQ(std::pair(first, second), std::pair(5, 0));
  EXPECT_THROW(after->seconds_since(*between), DeviceError);
  after->wait();
  EXPECT_EQ(second, 5);
  EXPECT_GE(after->seconds_since(*between), 0);
}

__global__ void add_after_barrier(int* sum) {
  __syncthreads();
  atomicAdd(sum, 1);
}

TEST_F(EmulatedStream, SeveralHostThreadsMayCall) {
  int* const sum = upload(std::vector{0});
  std::vector<std::thread> callers(4);
  for (std::thread& caller : callers) {
    caller = std::thread([&] {
      const auto own = device->make_stream();
      for (int round = 0; round < 50; ++round) {
        launch(add_after_barrier, {2, 40}, *own, sum);
        own->record()->wait();
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
  EXPECT_THAT(download(sum, 1), ElementsAre(4 * 50 * 2 * 40));
  EXPECT_EQ(counts().launches, 4 * 50);
}

TEST_F(EmulatedStream, AKernelsErrorComesLaterAndStays) {
  EXPECT_NO_THROW(launch(crash, {1, 1}, *stream));
  EXPECT_NO_THROW(allocate(1));
  EXPECT_THROW(stream->finish(), DeviceError);
  EXPECT_THROW(allocate(1), DeviceError);
  EXPECT_THROW(device->make_stream(), DeviceError);
}

TEST_F(EmulatedStream, AChosenCallFails) {
  fail_call(3);
  EXPECT_NO_THROW(allocate(1));
  EXPECT_NO_THROW(stream->finish());
  EXPECT_THAT(error_of([] {}), HasSubstr("planted"));
}

TEST_F(EmulatedStream, AChosenKernelFails) {
  int* const value = upload(std::vector{0});
  fail_kernel(3);
  for (int round = 0; round < 4; ++round) launch(increment, {1, 1}, *stream, value);
  EXPECT_THAT(error_of([] {}), HasSubstr("planted"));
  EXPECT_THAT(download(value, 1), ElementsAre(2));
}

TEST_F(EmulatedStream, BelongsToOneOfTheCards) {
  reset({.devices = 0});
  EXPECT_THROW(DeviceBackend::linked()->open(0), Error);
  reset({.devices = 2});
  EXPECT_THROW(DeviceBackend::linked()->open(2), Error);
  int* const value = allocate(1);
  EXPECT_EQ(DeviceBackend::linked()->open(1)->free_memory(), 2_GiB);
  EXPECT_THAT(error_of_launch(increment, {1, 1}, value), HasSubstr("not of this thread's device"));
  EXPECT_EQ(error_of_launch(increment, {1, 1}, value), "");
}

/// Of a fresh process that has this variable.
void report_on_device(const char* name, const char* value) {
  setenv(name, value, 1);
  try {
    const auto device = DeviceBackend::linked()->open(0);
    const auto stream = device->make_stream();
    const DeviceMemory memory = device->allocate(512);
    launch(increment, {1, 1}, *stream, reinterpret_cast<int*>(memory.get()));
    stream->finish();
    exit_with("free: " + std::to_string(device->free_memory()));
  } catch (const Error& error) {
    exit_with(error.what());
  }
}

TEST(EmulatedDevice, TakesItsSettingsFromTheEnvironment) {
  ::testing::GTEST_FLAG(death_test_style) = "threadsafe";
  EXPECT_DEATH(report_on_device("SINOFLOW_EMULATED_MEMORY", "1.5K"), "free: 1024");
  EXPECT_DEATH(report_on_device("SINOFLOW_EMULATED_DEVICES", "0"), "no card");
  EXPECT_DEATH(report_on_device("SINOFLOW_EMULATED_FAILURE", "2"), "planted failure of a call");
  EXPECT_DEATH(report_on_device("SINOFLOW_EMULATED_FAILURE", "kernel:1"), "planted failure of a kernel");
  EXPECT_DEATH(report_on_device("SINOFLOW_EMULATED_ORDER", "quick"), "neither lazy nor hasty");
}

}  // namespace
}  // namespace sinoflow::emulator
