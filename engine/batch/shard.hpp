#pragma once

#include <string>

#include "engine/job/request.hpp"

namespace sinoflow {

/// This process's part of a batch.
struct ShardChoice {
  Shard shard;
  /// No other task of the batch writes a file of that name.
  std::string csv_name;
  /// Nobody has asked for it with --shard.
  bool is_from_array = false;
};

/// By --shard, or else by the variables of a SLURM array. Throws Error where the tasks might leave scans out
/// between them, or take the same memory twice.
ShardChoice choose_shard(const BatchOptions& batch, const MemoryChoice& max_memory);

}  // namespace sinoflow
