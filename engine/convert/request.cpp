#include "engine/convert/request.hpp"

#include <fmt/format.h>

#include "engine/convert/tiff_stacks.hpp"
#include "formats/storage/inputs.hpp"
#include "formats/zarr/store.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"
#include "runtime/host/disk.hpp"

namespace sinoflow {
namespace {

namespace fs = std::filesystem;
using Codec = Compression::Codec;

fs::path with_parent(fs::path path) {
  if (!path.has_filename()) path = path.parent_path();
  return path.has_parent_path() ? path : "." / path;
}

ScanFormat format_of_output(const fs::path& path) {
  const std::string ending = lowered(path.extension().native());
  if (ending == ".zarr") return ScanFormat::zarr;
  if (ending == ".tif" || ending == ".tiff") return ScanFormat::tiff;
  if (ending == ".h5" || ending == ".hdf5" || ending == ".nxs" || ending == ".nx") return ScanFormat::hdf5;
  throw Error(fmt::format("the ending of {} names no format", path.filename().string()),
              "Use .zarr; .h5, .hdf5 or .nxs; or .tif or .tiff.");
}

/// What all readers of the format can decode.
Codec default_codec(ScanFormat format) {
  return format == ScanFormat::zarr   ? Codec::blosc_zstd
         : format == ScanFormat::hdf5 ? Codec::gzip
                                      : Codec::none;
}

}  // namespace

ConvertRequest::ConvertRequest(const ConvertOptions& options)
    : from(format_of(options.input, "input")),
      output(with_parent(options.output)),
      to(format_of_output(output)),
      compression{options.codec.value_or(default_codec(to)), options.level.value_or(Compression().level)},
      scratch_folder(options.reslice_dir.value_or(output.parent_path())) {
  if (options.zarr_format && to != ScanFormat::zarr)
    throw Error("--zarr-format applies only where OUT ends in .zarr");
  if (options.chunks && to == ScanFormat::tiff)
    throw Error("--chunks does not apply to TIFF, which has a page for each frame");
  if (options.angles && from != ScanFormat::tiff)
    throw Error("--angles applies only to a TIFF scan: any other keeps its own");
  if (options.level && compression.codec == Codec::none)
    throw Error("--level does not apply without compression", "Choose a --codec.");
  if (std::error_code ignored; !fs::is_directory(output.parent_path(), ignored))
    throw Error(fmt::format("there is no folder {} for OUT", output.parent_path().string()),
                "Create it first.");
  if (disk_space(scratch_folder).in_memory) scratch_folder.clear();
}

std::vector<fs::path> ConvertRequest::outputs() const {
  return to == ScanFormat::tiff ? tiff_outputs(output) : std::vector{output};
}

void require_free_outputs(const ConvertRequest& request, const ConvertOptions& options, InputFiles& inputs) {
  const char* const hint = "Choose another OUT.";
  inputs.add(options.input);
  if (options.angles) inputs.add(*options.angles);
  // A new TIFF file in a folder of projections would become one of them.
  const bool joins_input =
      request.from == ScanFormat::zarr || (request.from == request.to && request.to == ScanFormat::tiff);
  if (joins_input && lies_in(request.output.parent_path(), options.input))
    throw Error(fmt::format("{} would lie inside the input", options.output.string()), hint);
  for (const fs::path& path : request.outputs()) {
    if (const std::optional<fs::path> input = inputs.at(path))
      throw Error(fmt::format("writing {} would replace the input {}", path.string(), input->string()), hint);
    std::error_code ignored;
    if (!fs::exists(fs::symlink_status(path, ignored))) continue;
    if (fs::is_directory(path, ignored) && (request.to != ScanFormat::zarr || !zarr::is_store(path)))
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

}  // namespace sinoflow
