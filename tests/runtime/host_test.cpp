#include "runtime/host/disk.hpp"
#include "runtime/host/limits.hpp"
#include "runtime/host/small_files.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/temporary_folder.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::HasSubstr;

/// A machine of 64 cores with 100 GiB available, where this process holds 10 MiB.
class Limits : public ::testing::Test {
 protected:
  Limits() {
    root_.write("proc/meminfo", "MemTotal:  209715200 kB\nMemAvailable:   104857600 kB\n");
    root_.write("proc/self/status", "Name:\ttest\nRssAnon:\t   10240 kB\n");
  }

  void mount(const std::string& top, const std::string& point, const std::string& type_and_options) {
    mounts_ += "30 20 0:26 " + top + " " + point + " rw shared:4 - " + type_and_options + "\n";
    root_.write("proc/self/mountinfo", mounts_);
  }
  void join(const std::string& groups) { root_.write("proc/self/cgroup", groups); }
  void set(const std::string& file, const std::string& text) { root_.write("cg/" + file, text + "\n"); }
  void set(const std::string& file, Bytes number) { set(file, std::to_string(number)); }

  void expect_room(Bytes room, const std::string& origin) const {
    const MemoryLimit limit = available_memory(host_);
    EXPECT_EQ(limit.bytes, room - memory_margin(room));
    EXPECT_THAT(limit.origin, HasSubstr(origin));
  }

  TemporaryFolder root_;
  Host host_{.root = root_.path(), .allowed_cores = 64, .physical_memory = 200_GiB};
  std::string mounts_;
};

TEST_F(Limits, AreTheMachinesWhereNothingElseIsSet) {
  EXPECT_EQ(usable_cores(host_), 64);
  expect_room(100_GiB + 10_MiB, "available on this machine");
  root_.write("proc/meminfo", "");
  expect_room(200_GiB, "the machine's 200 GiB");
}

TEST_F(Limits, OfUlimitHoldForEachProcessAndLeaveRoomForStacks) {
  root_.write("proc/self/status",
              "VmSize:\t 1069056 kB\nVmRSS:\t 20480 kB\nVmData:\t 10240 kB\nRssAnon:\t 10240 kB\n");
  const auto limit = [&](const std::string& data, const std::string& addresses) {
    root_.write("proc/self/limits", "Max data size  " + data + "  unlimited  bytes\n" +
                                        "Max stack size  8388608  unlimited  bytes\n" +
                                        "Max address space  " + addresses + "  unlimited  bytes\n");
  };
  limit("unlimited", "unlimited");
  EXPECT_FALSE(ulimit_memory(host_));
  EXPECT_EQ(threads_within_ulimit(500, host_), 500);

  limit("unlimited", std::to_string(2_GiB));  // Libraries have half of it.
  const MemoryLimit addresses = available_memory(host_);
  EXPECT_THAT(addresses.origin, HasSubstr("ulimit -v"));
  EXPECT_EQ(threads_within_ulimit(500, host_), 17);
  EXPECT_GT(addresses.bytes, 400_MiB);
  EXPECT_LT(2 * addresses.bytes + 17 * 8_MiB, 1_GiB);
  EXPECT_EQ(available_memory(host_, 4).bytes, addresses.bytes);

  limit(std::to_string(512_MiB), std::to_string(2_GiB));
  EXPECT_THAT(available_memory(host_).origin, HasSubstr("ulimit -d"));
  EXPECT_THAT(available_memory(host_, 1000).origin, HasSubstr("shared by 1000 ranks"));
}

TEST_F(Limits, ComeFromTheTightestAncestorInVersion2) {
  mount("/", "/cg", "cgroup2 cgroup2 rw");
  join("0::/job:1/step\n");
  set("job:1/step/memory.max", "max");
  set("job:1/step/cpu.max", "max 100000");
  set("job:1/memory.max", 8_GiB);
  set("job:1/cpu.max", "250000 100000");
  EXPECT_EQ(usable_cores(host_), 3);
  expect_room(8_GiB, "8.0 GiB on the cgroup /job:1");
  set("job:1/step/memory.high", 2_GiB);
  expect_room(2_GiB, "throttling");
}

TEST_F(Limits, LeaveOthersWhatCannotBeReclaimed) {
  mount("/", "/cg", "cgroup2 cgroup2 rw");
  join("0::/\n");
  set("memory.max", 8_GiB);
  set("memory.current", 7_GiB + 10_MiB);
  // Of 5 GiB of files, 1 GiB is on tmpfs.
  set("memory.stat", "file 5368709120\nshmem 1073741824\ninactive_file 3221225472\nactive_file 1073741824");
  expect_room(5_GiB, "others hold 3.0 GiB");
  set("memory.max", 1_GiB);
  EXPECT_EQ(available_memory(host_).bytes, 0);
}

TEST_F(Limits, ComeFromVersion1OnAHybridSystem) {
  mount("/", "/cg/unified", "cgroup2 cgroup2 rw");
  mount("/", "/cg/set", "cgroup cgroup rw,cpuset");
  mount("/", "/cg/cpu\\040time", "cgroup cgroup rw,cpu,cpuacct");
  mount("/", "/cg/memory", "cgroup cgroup rw,memory");
  join("5:cpuset:/\n4:memory:/job/step\n3:cpu,cpuacct:/job\n0::/\n");
  set("cpu time/cpu.cfs_quota_us", "-1");
  set("cpu time/cpu.cfs_period_us", 100000);
  set("cpu time/job/cpu.cfs_quota_us", 20000);
  set("cpu time/job/cpu.cfs_period_us", 100000);
  set("memory/job/step/memory.limit_in_bytes", "9223372036854771712");
  set("memory/job/memory.limit_in_bytes", 4_GiB);
  set("memory/job/memory.usage_in_bytes", 3_GiB + 10_MiB);
  set("memory/job/memory.stat", "inactive_file 0\ntotal_inactive_file 2147483648");
  EXPECT_EQ(usable_cores(host_), 1);
  expect_room(3_GiB, "/job,");
  set("memory/job/memory.use_hierarchy", "0");
  expect_room(100_GiB + 10_MiB, "machine");
}

TEST_F(Limits, AreFoundInAContainerThatSeesOnlyItsOwnCgroup) {
  mount("/docker/abc", "/cg", "cgroup cgroup rw,memory");
  set("memory.limit_in_bytes", 4_GiB);
  for (const char* groups : {"4:memory:/docker/abc\n", "4:memory:/elsewhere\n"}) {
    join(groups);
    expect_room(4_GiB, "/docker/abc");
  }
  set("memory.stat", "hierarchical_memory_limit 1073741824");
  expect_room(1_GiB, "inherited");
}

TEST_F(Limits, FollowSlurm) {
  host_.environment = {{"SLURM_MEM_PER_NODE", "4096"}};
  expect_room(4_GiB, "SLURM_MEM_PER_NODE");
  host_.environment = {{"SLURM_MEM_PER_CPU", "512"}, {"SLURM_CPUS_ON_NODE", "6"}};
  expect_room(3_GiB, "SLURM_MEM_PER_CPU");
  host_.environment = {{"SLURM_MEM_PER_GPU", "1024"}, {"SLURM_GPUS_ON_NODE", "2"}};
  expect_room(2_GiB, "SLURM_MEM_PER_GPU");
  for (const char* no_limit : {"0", "lots", "18446744073709551615"}) {
    host_.environment = {{"SLURM_MEM_PER_NODE", no_limit}};
    expect_room(100_GiB + 10_MiB, "machine");
  }
}

TEST(ThisHost, HasCoresAndMemory) {
  EXPECT_GE(usable_cores(), 1);
  EXPECT_GT(available_memory().bytes, 0);
  EXPECT_LT(available_memory().bytes, Host::current().physical_memory);
}

TEST(SmallFiles, AreReadWholeAndOthersNotAtAll) {
  const TemporaryFolder folder;
  const std::filesystem::path file = folder.write("report.json", "{}\n");
  EXPECT_EQ(read_small_file(file), "{}\n");
  std::filesystem::resize_file(file, 16_MiB + 1);
  EXPECT_EQ(read_small_file(file).size(), 0);
  EXPECT_EQ(read_small_file(folder / "absent"), "");
}

TEST(DiskSpace, IsThatOfTheNearestFolderThatExists) {
  const TemporaryFolder folder;
  const DiskSpace space = disk_space(folder / "not/yet/there");
  EXPECT_GT(space.free, 0);
  EXPECT_EQ(space.device, disk_space(folder.path()).device);
  EXPECT_EQ(disk_space("not-there").device, disk_space(".").device);
  EXPECT_THAT(error_of([&] { disk_space(folder.write("file", "") / "below"); }),
              HasSubstr("a part of that path is a file"));
}

}  // namespace
}  // namespace sinoflow::testing
