#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "formats/codecs/compression.hpp"
#include "loaders/phantom/phantom.hpp"
#include "runtime/core/geometry.hpp"
#include "runtime/pipeline/overrides.hpp"

namespace sinoflow {

/// What `--max-memory` or `--max-gpu-memory` says.
struct MemoryChoice {
  enum class Kind { available, least, given };

  Kind kind = Kind::available;
  Bytes bytes = 0;
};

struct DeviceOptions {
  enum class Kind { automatic, cpu, cuda };

  Kind kind = Kind::automatic;
  std::optional<int> number;
  MemoryChoice max_memory;
};

/// A scan, a pipeline and the flags of `run`.
struct JobOptions {
  std::filesystem::path scan;
  /// A file, the name of a built-in pipeline, or JSON text.
  std::filesystem::path pipeline;
  std::vector<Override> overrides;
  /// Empty for the commands that write nothing.
  std::filesystem::path out_dir;
  std::optional<std::string> output_folder_name;
  std::optional<std::filesystem::path> reslice_dir;
  bool resume = false;
  bool save_all = false;
  std::optional<std::string> recon_filename_stem;
  std::optional<Range> continuous_scan_subset;
  MemoryChoice max_memory;
  std::size_t max_slices = 64;
  std::optional<std::size_t> threads;
  DeviceOptions device;
  /// Slices in a chunk of a saved result. 0 is contiguous.
  std::optional<std::size_t> frames_per_chunk;
  bool compress_intermediate = false;
  bool save_snapshots = false;
  std::optional<int> bits_sweep_images;
  /// `pipeline` may be the JSON text itself.
  bool pipeline_is_json = false;
  bool monitor_summary = false;
  bool monitor_bench = false;
  /// Null for the standard output.
  std::optional<std::filesystem::path> monitor_output;
  /// `batch` reads the pipeline's file once, so that all scans get the same.
  std::optional<std::string> pipeline_contents;
  /// For the process of the `batch` that has started this run. It counts against the budget.
  Bytes batch_allowance = 0;

  bool is_in_batch() const { return batch_allowance > 0; }
};

/// Of a list, every `count`th, from the one at `index`.
struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;
};

struct BatchOptions {
  std::vector<std::filesystem::path> scans;
  std::optional<Shard> shard;
};

/// What `plan --sbatch` adds to them.
struct ScriptOptions {
  bool is_wanted = false;
  std::filesystem::path out_dir = ".";
  /// The flags of `run` as the user gave them, each with its values.
  std::vector<std::vector<std::string>> run_flags;
};

/// The flags that `convert` and `moments` share.
struct StreamingOptions {
  MemoryChoice max_memory;
  std::optional<std::size_t> threads;
  bool overwrite = false;
};

struct ConvertOptions {
  std::filesystem::path input;
  std::filesystem::path output;
  /// For the arrays of this rank.
  std::optional<Extent> chunks;
  std::optional<Compression::Codec> codec;
  std::optional<int> level;
  std::optional<int> zarr_format;
  /// Of a TIFF input, which holds none: a text file of degrees.
  std::optional<std::filesystem::path> angles;
  std::optional<std::filesystem::path> reslice_dir;
  StreamingOptions streaming;
};

struct MomentsOptions {
  std::filesystem::path store;
  std::vector<std::string> names;
  std::filesystem::path output;
  /// A negative one counts from the last.
  int axis = 0;
  StreamingOptions streaming;
};

/// What `preview` and `centre` add to a job's scan, pipeline and limits.
struct LookOptions {
  std::optional<std::size_t> row;
  std::optional<double> centre;
  /// Empty for a name after the scan's.
  std::filesystem::path output;
};

enum class CatalogueFormat { list, markdown, schema };

enum class Command {
  run,
  batch,
  plan,
  check,
  memory_check,
  methods,
  pipelines,
  phantom,
  inspect,
  preview,
  centre,
  convert,
  moments
};

struct Invocation {
  Command command = Command::run;
  JobOptions job;
  BatchOptions batch;
  /// Of `plan`, `inspect` and `centre`.
  bool json = false;
  /// Of `memory-check` and `plan`.
  std::size_t processes = 1;
  ScriptOptions script;
  /// Of `methods` and `pipelines`. Empty for all.
  std::string name;
  CatalogueFormat catalogue_format = CatalogueFormat::list;
  /// Of `phantom`, which writes `job.scan`.
  PhantomOptions phantom;
  LookOptions look;
  ConvertOptions convert;
  MomentsOptions moments;
};

}  // namespace sinoflow
