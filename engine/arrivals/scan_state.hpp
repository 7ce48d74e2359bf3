#pragma once

#include <cstdint>
#include <filesystem>

#include "formats/storage/inputs.hpp"

// What the files of a scan say of its writer.

namespace sinoflow::engine {

/// It changes where a file does, or any file in a folder. Hidden ones do not count, nor does `left_out`.
std::uint64_t tree_stamp(const std::filesystem::path& path, const std::filesystem::path& left_out = {});

enum class Writer : std::uint8_t {
  /// No file shows one, which is all that a folder of images can say.
  none,
  at_work,
  /// An HDF5 file on a local disk is marked as open, but no program has it so.
  dead,
};

Writer writer_of(const InputFiles& files);

}  // namespace sinoflow::engine
