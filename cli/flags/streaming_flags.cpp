#include <CLI/CLI.hpp>

#include "cli/flags/flags.hpp"

namespace sinoflow::cli {
namespace {

void add_streaming_flags(CLI::App& command, engine::StreamingOptions& options) {
  add_limits(command, options.max_memory, options.threads);
  command.add_flag("--overwrite", options.overwrite, "Replace the output, once the new one is whole.");
}

Extent extent_from(std::string word) {
  std::replace(word.begin(), word.end(), 'x', ',');
  Extent extent;
  for (std::string& length : CLI::detail::split(word, ','))
    extent.push_back(whole_number(CLI::detail::trim(length), 1));
  return extent;
}

}  // namespace

void add_convert_options(CLI::App& command, engine::ConvertOptions& options) {
  using Codec = Compression::Codec;
  add_path(command, "SCAN", options.input, "An HDF5 file, a Zarr folder, or a TIFF file or folder.")
      ->required();
  add_path(command, "OUT", options.output,
           "Its ending chooses the format: .zarr; .h5, .hdf5, .nxs; .tif, .tiff.")
      ->required();
  add(command, "--chunks", "N,N,N", "The chunks of the arrays of that rank.",
      [&options](const std::string& word) { options.chunks = extent_from(word); });
  add_choice<Codec>(command, "--codec", "The compression.",
                    {{"none", Codec::none},
                     {"gzip", Codec::gzip},
                     {"zstd", Codec::zstd},
                     {"blosc-lz4", Codec::blosc_lz4},
                     {"blosc-zstd", Codec::blosc_zstd}},
                    [&options](Codec codec) { options.codec = codec; });
  add(command, "--level", "N", "Of the compression, from 1 to 9.",
      [&options](const std::string& word) { options.level = static_cast<int>(whole_number(word, 1, 9)); });
  add_choice<int>(command, "--zarr-format", "Default: 3.", {{"2", 2}, {"3", 3}},
                  [&options](int version) { options.zarr_format = version; });
  add(command, "--angles", "FILE", "For a TIFF scan: its angles, in degrees, one on each line.",
      [&options](const std::string& word) { options.angles = word; });
  add_scratch_folder(command, options.reslice_dir, "that of OUT");
  add_streaming_flags(command, options.streaming);
}

void add_moments_options(CLI::App& command, engine::MomentsOptions& options) {
  add_path(command, "STORE", options.store, "A Zarr folder or an HDF5 file.")->required();
  command.add_option("NAME", options.names, "Arrays in it, all of one shape.")->type_name("")->required();
  add_path(command, "--out", options.output, "The HDF5 file to write.")->type_name("FILE")->required();
  add(command, "--axis", "N", "The axis to reduce; -1 is the last. Default: 0.",
      [&options](const std::string& word) {
        const bool from_end = word.starts_with('-');
        options.axis = (from_end ? -1 : 1) * static_cast<int>(whole_number(word.substr(from_end ? 1 : 0), 0));
      });
  add_streaming_flags(command, options.streaming);
}

}  // namespace sinoflow::cli
