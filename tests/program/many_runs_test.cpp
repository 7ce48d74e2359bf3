#include "loaders/loader.hpp"
#include "runtime/execute/task_runner.hpp"
#include "runtime/host/usage.hpp"
#include "runtime/plan/planner.hpp"
#include "stores/folder_storage.hpp"
#include "tests/program/workbench.hpp"

namespace sinoflow::testing {
namespace {

using namespace loaders;
using namespace stores;

class ManyRuns : public Workbench {};

TEST_F(ManyRuns, InOneProcessLeakNeitherMemoryNorFilesNorThreads) {
  prepare({.shape = {31, 3, 48}}, steps::with_phase);
  const auto open_things = [] {
    return names_in("/proc/self/fd").size() + names_in("/proc/self/task").size();
  };
  constexpr int warm_up = 10;
  Bytes settled_bytes = 0;
  std::size_t settled_things = 0;
  std::optional<SideOutputs> first_side_outputs;

  for (int count = 1; count <= (is_sanitized ? 20 : 200); ++count) {
    const Pipeline steps = make_pipeline(steps::with_phase);
    const std::unique_ptr<Scan> opened = open_scan(scan, steps.loader, std::nullopt);
    Resources resources{.threads = 4};
    const bool is_roomy = count % 2 == 0;
    if (is_roomy) resources.max_memory = 1_GiB;
    const Plan planned = make_plan(steps, opened->layout(), resources);
    ASSERT_EQ(planned.scratch_disk == 0, is_roomy);
    Communicator alone;
    FolderStorage storage({.results = {folder.path(), planned.scan.volume.shape}}, alone);
    MemoryBudget budget(planned.peak_leased);
    RunObserver observer;
    RunRecord record;
    TaskRunner runner(planned, *opened, storage.parts(), budget, observer, record);

    runner.run();

    ASSERT_EQ(budget.leased(), 0);
    ASSERT_EQ(record.side_outputs, first_side_outputs.value_or(record.side_outputs));
    first_side_outputs = record.side_outputs;
    if (count != warm_up) continue;
    settled_bytes = resident_bytes();
    settled_things = open_things();
  }
  EXPECT_TRUE(is_sanitized || resident_bytes() < settled_bytes + 1_MiB) << resident_bytes() - settled_bytes;
  EXPECT_LE(open_things(), settled_things + 1);
}

}  // namespace
}  // namespace sinoflow::testing
