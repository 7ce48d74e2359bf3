#pragma once

#include <filesystem>
#include <memory>

#include "runtime/core/streams.hpp"

namespace sinoflow {

/// The version of the layout of a saved result, in the attribute `sinoflow_format_version` of its root.
inline constexpr int saved_result_version = 1;

/// An HDF5 file laid out as HTTomo's, with one slice of `pattern` in each chunk. It appears under `path` when
/// it is whole. `loaded` is the shape of the scan after the preview.
std::unique_ptr<Store> make_saved_result(const std::filesystem::path& path, const Volume& volume,
                                         Pattern pattern, const Shape& loaded);

}  // namespace sinoflow
