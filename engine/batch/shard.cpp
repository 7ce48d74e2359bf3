#include "engine/batch/shard.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "runtime/core/error.hpp"
#include "runtime/distributed/launch.hpp"
#include "runtime/host/small_files.hpp"

namespace sinoflow {
namespace {

std::optional<std::size_t> array_variable(const std::string& name) {
  const char* const text = std::getenv(("SLURM_ARRAY_TASK_" + name).c_str());
  return text == nullptr ? std::nullopt : leading_number(text);
}

/// SLURM does not list an array's indices, so a task knows its place only where they are evenly spaced.
Shard shard_of_array(std::size_t id) {
  const std::optional<std::size_t> first = array_variable("MIN");
  const std::optional<std::size_t> last = array_variable("MAX");
  const std::size_t step = array_variable("STEP").value_or(1);
  const std::size_t count = array_variable("COUNT").value_or(0);
  const std::string hint =
      "Use a range, such as --array=0-9. Or give --shard $SLURM_ARRAY_TASK_ID/N, where N counts all shards.";
  if (!first || !last || count == 0)
    throw Error("SLURM_ARRAY_TASK_ID is set, but not all of its _MIN, _MAX and _COUNT", hint);
  if (step == 0 || *last != *first + (count - 1) * step || id < *first || id > *last ||
      (id - *first) % step != 0) {
    throw Error(fmt::format("the {} tasks of this SLURM array do not go from {} to {} in steps of {}, so "
                            "task {} cannot tell which scans are its own",
                            count, *first, *last, step, id),
                hint);
  }
  return {(id - *first) / step, count};
}

}  // namespace

ShardChoice choose_shard(const BatchOptions& batch, const MemoryChoice& max_memory) {
  if (const std::optional<Launch> launch = launch_of_several();
      launch && (!batch.shard || batch.shard->count < launch->tasks ||
                 max_memory.kind == MemoryChoice::Kind::available)) {
    throw Error(launch->description() + ", but the tasks of a batch share neither scans nor memory",
                "Start one task, or a job array. Or give each task its own --shard I/N, and a --max-memory.");
  }
  const std::optional<std::size_t> task = array_variable("ID");
  const Shard shard = batch.shard ? *batch.shard : task ? shard_of_array(*task) : Shard();
  if (shard.count > 1)
    return {shard, fmt::format("batch-{}-of-{}.csv", shard.index, shard.count), !batch.shard};
  // The tasks of an array may each have a list of their own, and one OUT_DIR.
  return {shard, task ? fmt::format("batch-task-{}.csv", *task) : "batch.csv"};
}

}  // namespace sinoflow
