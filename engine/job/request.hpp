#pragma once

#include <filesystem>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/job/process_owner.hpp"
#include "formats/codecs/compression.hpp"
#include "loaders/memory/scan_arrays.hpp"
#include "runtime/core/geometry.hpp"
#include "runtime/core/scan.hpp"
#include "runtime/method/registry.hpp"
#include "runtime/pipeline/overrides.hpp"
#include "runtime/plan/plan.hpp"

namespace sinoflow::engine {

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

struct PreparedJob;

/// A scan, a pipeline, a destination and limits. Most members are the flags of `run`.
struct Request {
  /// A file or a folder. Beside a `scan_object` it is only a name for messages, and may be empty.
  std::filesystem::path scan;
  std::variant<std::monostate, loaders::ScanArrays, std::shared_ptr<const Scan>> scan_object;

  /// A file, the name of a built-in pipeline, or JSON text.
  std::filesystem::path pipeline;
  /// In its place: the list of steps, each a map as in a file.
  std::optional<Value> pipeline_object;
  /// Made with `sweep_tags`, one can start a sweep.
  std::vector<Override> overrides;
  /// The methods that it may name. It outlives the job.
  const Registry* registry = &Registry::global();

  /// The saved results are returned, and count against the budget. Nothing is written but scratch files,
  /// and those only to a `reslice_dir`.
  bool to_memory = false;
  /// What is returned there.
  enum class Returns : std::uint8_t {
    saved_results,
    /// The output, if any, of a method that is called by itself.
    only_step,
    // For these, the pipeline ends before the steps that only serve its files.
    last_volume,
    nothing,
  };
  Returns returns = Returns::saved_results;
  /// Where the run folder is made otherwise.
  std::filesystem::path out_dir;
  std::optional<std::string> output_folder_name;
  std::optional<std::filesystem::path> reslice_dir;
  bool resume = false;
  /// A volume for each half turn or turn, each in a run folder of its own within this one.
  bool series = false;
  /// The scan is still being written.
  bool follow = false;
  /// How long to wait for a frame, or for a scan in a watched folder.
  std::optional<double> timeout_seconds;
  bool save_all = false;
  std::optional<std::string> recon_filename_stem;
  std::optional<Range> continuous_scan_subset;
  MemoryChoice max_memory;
  std::size_t max_slices = usual_max_slices;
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
  /// Where the timings go: to this file, or else to this stream.
  std::optional<std::filesystem::path> monitor_output;
  std::ostream* monitor_stream = nullptr;

  /// Null in a program that embeds the engine.
  ProcessOwner* owner = nullptr;
  /// `batch` reads the pipeline's file once, so that all scans get the same.
  std::optional<std::string> pipeline_contents;
  /// For the process of the `batch` that has started this run. It counts against the budget.
  Bytes batch_allowance = 0;

  bool is_in_batch = false;
  /// From a command that makes several runs. It stands in for the scan and the pipeline.
  std::shared_ptr<const PreparedJob> prepared;

  bool has_scan_file() const { return std::holds_alternative<std::monostate>(scan_object); }
  std::filesystem::path scan_name() const { return scan.empty() ? "scan" : scan; }
};

/// Of a list, every `count`th, from the one at `index`.
struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;
};

struct BatchOptions {
  std::vector<std::filesystem::path> scans;
  std::optional<Shard> shard;
  /// In place of the list: a folder whose scans are taken up as they become whole.
  std::filesystem::path watched;
};

/// What `export` and `stitch` add to a request's limits.
struct ExportOptions {
  std::vector<std::filesystem::path> volumes;
  /// Its ending chooses the format.
  std::filesystem::path output;
  /// Without it, 16 with `limits` and else 32, which are floats.
  std::optional<int> bits;
  std::optional<std::pair<double, double>> limits;
  std::size_t bin = 1;
  bool overwrite = false;
};

/// The flags that `convert` and `moments` share.
struct StreamingOptions {
  MemoryChoice max_memory;
  std::optional<std::size_t> threads;
  bool overwrite = false;
  /// As `Request::owner`.
  ProcessOwner* owner = nullptr;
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
  /// Otherwise `centre` writes nothing.
  bool draws_sheet = true;
};

}  // namespace sinoflow::engine
