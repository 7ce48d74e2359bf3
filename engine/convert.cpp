#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/convert/destination.hpp"
#include "engine/engine.hpp"
#include "engine/job/process_resources.hpp"
#include "engine/job/request.hpp"
#include "formats/arrays/array_copy.hpp"
#include "formats/arrays/tiling.hpp"
#include "formats/hdf5/file.hpp"
#include "formats/storage/inputs.hpp"
#include "formats/storage/temporary_file.hpp"
#include "formats/tiff/stack_writer.hpp"
#include "formats/zarr/object_draft.hpp"
#include "formats/zarr/shards.hpp"
#include "formats/zarr/store.hpp"
#include "loaders/images/scan_format.hpp"
#include "loaders/loader.hpp"
#include "runtime/core/address.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/host/disk.hpp"

namespace sinoflow::engine {
namespace {

/// The options of `convert`, checked against each other and with the defaults filled in.
struct ConvertRequest {
  explicit ConvertRequest(const ConvertOptions& options);

  loaders::ScanFormat from;
  /// With a parent, and without a slash at the end.
  std::filesystem::path output;
  loaders::ScanFormat to;
  Compression compression;
  /// Empty where it is itself in memory, so that spilling would gain nothing.
  std::filesystem::path scratch_folder;

  /// All files or folders that may be written.
  std::vector<std::filesystem::path> outputs() const {
    return to == loaders::ScanFormat::tiff ? tiff_outputs(output) : std::vector{output};
  }
};

namespace fs = std::filesystem;
using Codec = Compression::Codec;

fs::path with_parent(fs::path path) {
  if (!path.has_filename()) path = path.parent_path();
  return path.has_parent_path() ? path : "." / path;
}

loaders::ScanFormat format_of_output(const fs::path& path) {
  const std::string ending = lowered(path.extension().native());
  if (ending == ".zarr") return loaders::ScanFormat::zarr;
  if (is_address(path)) throw Error("only Zarr is written to an address", "End OUT in .zarr.");
  if (ending == ".tif" || ending == ".tiff") return loaders::ScanFormat::tiff;
  if (ending == ".h5" || ending == ".hdf5" || ending == ".nxs" || ending == ".nx")
    return loaders::ScanFormat::hdf5;
  throw Error(fmt::format("the ending of {} names no format", path.filename().string()),
              "Use .zarr; .h5, .hdf5 or .nxs; or .tif or .tiff.");
}

/// What all readers of the format can decode.
Codec default_codec(loaders::ScanFormat format) {
  return format == loaders::ScanFormat::zarr   ? Codec::blosc_zstd
         : format == loaders::ScanFormat::hdf5 ? Codec::gzip
                                               : Codec::none;
}

ConvertRequest::ConvertRequest(const ConvertOptions& options)
    : from(loaders::format_of(options.input, "input")),
      output(with_parent(options.output)),
      to(format_of_output(output)),
      compression{options.codec.value_or(default_codec(to)), options.level.value_or(Compression().level)},
      scratch_folder(options.reslice_dir.value_or(is_address(output) ? "." : output.parent_path())) {
  if (options.zarr_format && to != loaders::ScanFormat::zarr)
    throw Error("--zarr-format applies only where OUT ends in .zarr");
  if (options.chunks && to == loaders::ScanFormat::tiff)
    throw Error("--chunks does not apply to TIFF, which has a page for each frame");
  if (options.angles && from != loaders::ScanFormat::tiff)
    throw Error("--angles applies only to a TIFF scan: any other keeps its own");
  if (options.level && compression.codec == Codec::none)
    throw Error("--level does not apply without compression", "Choose a --codec.");
  if (std::error_code ignored; !is_address(output) && !fs::is_directory(output.parent_path(), ignored))
    throw Error(fmt::format("there is no folder {} for OUT", output.parent_path().string()),
                "Create it first.");
  if (disk_space(scratch_folder).in_memory) scratch_folder.clear();
}

/// Refuses to replace what must not be replaced. Linked inputs count once they have been opened.
void require_free_outputs(const ConvertRequest& request, const ConvertOptions& options, InputFiles& inputs) {
  const char* const hint = "Choose another OUT.";
  inputs.add(options.input);
  if (options.angles) inputs.add(*options.angles);
  // A new TIFF file in a folder of projections would become one of them.
  const bool joins_input = request.from == loaders::ScanFormat::zarr ||
                           (request.from == request.to && request.to == loaders::ScanFormat::tiff);
  if (joins_input && lies_in(request.output.parent_path(), options.input))
    throw Error(fmt::format("{} would lie inside the input", options.output.string()), hint);
  if (is_address(request.output)) return zarr::ObjectDraft(request.output).require_unread(inputs.addresses());
  for (const fs::path& path : request.outputs()) {
    if (const std::optional<fs::path> input = inputs.at(path))
      throw Error(fmt::format("writing {} would replace the input {}", path.string(), input->string()), hint);
    std::error_code ignored;
    if (!fs::exists(fs::symlink_status(path, ignored))) continue;
    if (fs::is_directory(path, ignored) && (request.to != loaders::ScanFormat::zarr || !zarr::is_store(path)))
      throw Error(
          fmt::format("{} is a folder, and only a Zarr store may be replaced, by another", path.string()),
          hint);
    // --overwrite is about OUT, and the user may not know of the files that go with it.
    if (path != request.output && is_foreign_side_file(path)) {
      throw Error(fmt::format("{} goes with {}, but is a file that sinoflow did not write", path.string(),
                              options.output.string()),
                  "Move it away, or choose another OUT.");
    }
    if (!options.streaming.overwrite)
      throw Error(fmt::format("{} exists", path.string()), "Add --overwrite to replace it.");
  }
}

/// Blosc takes no more, and HDF5 not twice as much.
constexpr Bytes largest_written_chunk = 2_GiB - 1_MiB;

struct ArrayTask {
  const TreeNode* node;
  CopyNeeds needs;

  double mebibytes() const {
    return static_cast<double>(product(needs.stored.extent) * needs.stored.sample.size) / 1_MiB;
  }
};

class Conversion {
 public:
  explicit Conversion(const ConvertOptions& options) : options_(options), request_(options) {
    require_free_outputs(request_, options, *inputs_.files());
    if (is_address(request_.output))
      zarr::ObjectDraft(request_.output).require_free({"", options.streaming.overwrite, "add --overwrite"});
    opening_ = open_within(options.streaming.max_memory, options.streaming.owner, 0, options.input, [this] {
      read_input();
      require_free_outputs(request_, options_, *inputs_.files());
      plan_arrays();
    });
  }

  void run(Observer& observer, const StopRequest& stop) {
    const InputStamps stamps(inputs_.files());
    // Half of what is spare stays for chunks, without which the threads would have nothing to work on.
    const Resources resources =
        fit_threads(process_resources(options_.streaming.max_memory, options_.streaming.threads, opening_, 0),
                    [&](std::size_t threads) {
                      return least_for_chunks() + tree_.whole_bytes + (threads - 1) * allowance_per_worker;
                    });
    MemoryBudget budget(leasable(resources));
    // Throughout, since the heap may keep what it has once grown to.
    const Lease wholes = budget.lease("attributes and texts", tree_.whole_bytes);
    const IoPool pool({resources.threads, resources.waiting_requests}, [&stop] { return stop.is_made(); });
    stop.defer_signals();
    RunReporter reporter(observer, stop, "MiB");
    for (const std::string& warning : tree_.warnings) reporter.warn(warning);
    sweep_temporary_files(request_.output.parent_path());
    if (!request_.scratch_folder.empty()) sweep_temporary_files(request_.scratch_folder);

    const std::unique_ptr<Destination> destination = open_destination();
    double total = 0;
    for (const ArrayTask& task : tasks_) total += task.mebibytes();
    double done = 0;
    for (const ArrayTask& task : tasks_) {
      const ProgressRange progress{&reporter, done, done + task.mebibytes(), static_cast<std::size_t>(total)};
      progress.report(0);
      copy(task, *destination, {budget, request_.scratch_folder, progress});
      done += task.mebibytes();
    }
    require_free_outputs(request_, options_, *inputs_.files());  // Hours may have passed.
    stamps.require_unchanged();
    if (reporter.wants_to_stop()) throw Interrupted();
    for (const std::string& warning : destination->publish()) reporter.warn(warning);
    for (const std::filesystem::path& path : request_.outputs()) {
      if (path != request_.output && std::filesystem::exists(path))
        observer.say(fmt::format("Wrote {}.", path.lexically_normal().string()));
    }
  }

 private:
  void read_input() {
    const bool is_tiff = request_.from == loaders::ScanFormat::tiff;
    const Items items = request_.to == loaders::ScanFormat::tiff ? Items::as_numbers : Items::as_stored;
    tree_ = is_tiff ? tiff_tree(options_.input, options_.angles) : stored_tree(options_.input, items);
    require_frames();
    for (TreeNode& node : tree_.nodes) {
      if (node.kind == TreeNode::Kind::alias && is_address(request_.output)) copy_if_small(node);
      if (request_.to == loaders::ScanFormat::hdf5 && node.layout.sample.kind == SampleType::Kind::wide_text)
        node.narrow_to_utf8();
    }
    if (request_.to == loaders::ScanFormat::tiff)
      roles_ = is_tiff ? roles_in_tiff(tree_) : roles_in_scan(options_.input, tree_);
  }

  /// Only sinoflow follows a link in a bucket, and other programs look for keys and angles under either path.
  void copy_if_small(TreeNode& alias) const {
    const TreeNode* const target = tree_.find(alias.target);
    if (target == nullptr || product(target->layout.extent) * target->layout.sample.size > 1_MiB) return;
    std::string path = std::move(alias.path);
    alias = *target;
    alias.path = std::move(path);
  }

  /// A broken link is only left out, but not where it is a part of the scan: that would be no copy.
  void require_frames() const {
    constexpr std::array parts{"data", "data_dark", "data_white", "theta", "rotation_angle", "image_key"};
    const auto is_data = [&](const std::string& path) {
      return std::ranges::count(parts, path.substr(path.rfind('/') + 1)) > 0;
    };
    const auto lost = std::ranges::find_if(tree_.left_out, is_data);
    if (lost == tree_.left_out.end()) return;
    try {
      loaders::inspect_scan(options_.input, {});
    } catch (const loaders::NoConvention&) {
      if (std::ranges::any_of(tree_.nodes,
                              [](const TreeNode& node) { return node.layout.extent.size() >= 3; }))
        return;
      throw Error(fmt::format("'{}' in {} is a link that leads nowhere, and there are no other frames", *lost,
                              options_.input.string()),
                  "Put the linked file beside it.");
    }
  }

  bool takes_given_chunks(const ArrayLayout& layout) const {
    return options_.chunks && options_.chunks->size() == layout.extent.size();
  }

  Extent chunk_for(const TreeNode& node) const {
    const Extent& extent = node.layout.extent;
    Extent chunk =
        options_.chunks && takes_given_chunks(node.layout) ? *options_.chunks : default_chunk(node.layout);
    if (request_.to == loaders::ScanFormat::tiff) chunk = roles_.page_of(extent);
    for (std::size_t axis = 0; axis < chunk.size(); ++axis)
      chunk[axis] = std::max<std::size_t>(1, std::min(chunk[axis], extent[axis]));
    if (product(chunk) > largest_written_chunk / node.layout.sample.size) {
      throw Error(fmt::format("a chunk of '{}' would reach 2 GiB, which is the limit", node.path),
                  "Choose smaller --chunks.");
    }
    return chunk;
  }

  void plan_arrays() {
    const bool to_tiff = request_.to == loaders::ScanFormat::tiff;
    for (TreeNode& node : tree_.nodes) {
      if (node.kind != TreeNode::Kind::chunked || (to_tiff && !roles_.keys.contains(node.path))) continue;
      ArrayTask task{&node, {node.layout, node.decoding, chunk_for(node), {}}};
      if (is_address(request_.output) && options_.zarr_format != 2) {
        if (Extent shard = zarr::shard_of(task.needs.written()); shard != task.needs.chunk)
          node.inner_chunk = std::exchange(task.needs.chunk, std::move(shard));
      }
      const ArrayLayout written = task.needs.written();
      task.needs.encoding = to_tiff
                                ? tiff::stack_encoding_bytes(roles_.as_stack(written), request_.compression)
                                : zarr::shard_encoding_bytes(written, node.inner_chunk, request_.compression);
      tasks_.push_back(std::move(task));
    }
    if (options_.chunks && std::ranges::none_of(tasks_, [&](const ArrayTask& task) {
          return takes_given_chunks(task.needs.stored);
        })) {
      throw Error(fmt::format("--chunks has {}, but no array in {} has that many axes",
                              counted(options_.chunks->size(), "number"), options_.input.string()));
    }
  }

  std::vector<ArrayTask>::const_iterator largest_task() const {
    return std::ranges::max_element(tasks_, {},
                                    [](const ArrayTask& task) { return task.needs.least_memory(); });
  }

  Bytes least_for_chunks() const { return tasks_.empty() ? 0 : largest_task()->needs.least_memory(); }

  Bytes leasable(const Resources& resources) const {
    const Bytes chunks = least_for_chunks();
    const Bytes least = chunks + tree_.whole_bytes;
    const Bytes room =
        chunks <= tree_.whole_bytes
            ? leasable_bytes(resources, least,
                             fmt::format("converting the attributes and texts of '{}'",
                                         tree_.largest_whole.empty() ? "/" : tree_.largest_whole))
            : leasable_bytes(resources, least, fmt::format("converting '{}'", largest_task()->node->path),
                             options_.chunks ? "Smaller --chunks need less." : "");
    ProcessOwner* const owner = options_.streaming.owner;
    return room - (owner != nullptr ? owner->keep_codec_memory(room - least) : 0);
  }

  std::unique_ptr<Destination> open_destination() const {
    switch (request_.to) {
      case loaders::ScanFormat::hdf5: return hdf5_destination(request_.output, tree_, request_.compression);
      case loaders::ScanFormat::tiff: return tiff_destination(request_.output, roles_, request_.compression);
      default:
        return zarr_destination(request_.output, tree_, request_.compression,
                                options_.zarr_format.value_or(3), options_.streaming.overwrite);
    }
  }

  void copy(const ArrayTask& task, Destination& destination, const CopyContext& context) const {
    const ArrayLayout& stored = task.needs.stored;
    const std::unique_ptr<ChunkSink> sink = destination.add_array(*task.node, task.needs.written());
    if (product(stored.extent) == 0) return;
    std::unique_ptr<ChunkSource> source = task.node->open();
    const bool keeps_gaps =
        !tree_.omits_fill && request_.to != loaders::ScanFormat::tiff && !stored.extent.empty();
    const std::size_t absent =
        copy_array(*source, *sink, task.needs, keeps_gaps ? Gaps::kept : Gaps::filled, context);
    // Within a chunk that is written, nothing could tell a lost frame from one of zeros.
    const bool merges_frames = stored.extent.size() >= 3 && stored.chunk[0] % task.needs.chunk[0] != 0 &&
                               stored.chunk[0] < stored.extent[0];
    if (absent > 0 && keeps_gaps && merges_frames) {
      throw Error(
          fmt::format("{} has frames that were never written, which these chunks would turn into zeros",
                      source->name()),
          "Keep the stored number of frames in a chunk.");
    }
    if (absent > 0) {
      context.progress.observer->warn(
          fmt::format("{} lacks {} of its {}, which {}; the copy reads as the fill value there",
                      source->name(), absent, counted(stored.grid().count(), "chunk"),
                      tree_.omits_fill ? "may have been lost" : "were never written"));
    }
    source.reset();
    if (task.mebibytes() >= 1) hdf5::release_closed_files();
  }

  const ConvertOptions& options_;
  InputRecording inputs_;
  ConvertRequest request_;
  Tree tree_;
  ScanRoles roles_;
  std::vector<ArrayTask> tasks_;
  Opening opening_;
};

}  // namespace

void convert(const ConvertOptions& options, Observer& observer, const std::stop_token& stop) {
  Conversion(options).run(observer, {stop, options.streaming.owner});
}

}  // namespace sinoflow::engine
