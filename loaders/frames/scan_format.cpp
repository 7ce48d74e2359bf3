#include "loaders/frames/scan_format.hpp"

#include <fmt/format.h>

#include "formats/tiff/listing.hpp"
#include "formats/zarr/store.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::loaders {

ScanFormat format_of(const std::filesystem::path& path, const std::string& role) {
  std::error_code failure;
  const std::filesystem::file_status status = std::filesystem::status(path, failure);
  const std::string subject = fmt::format("cannot read the {} from {}", role, path.string());
  if (failure) throw Error(fmt::format("{}: {}", subject, failure.message()));
  const std::string hint =
      "Use an HDF5 file, a TIFF file, a folder of TIFF files, or the folder of a Zarr group.";
  if (!is_regular_file(status) && !is_directory(status)) throw Error(subject + ": it is not a file", hint);
  if (zarr::is_store(path)) return ScanFormat::zarr;
  if (tiff::is_tiff_file(path) || tiff::is_tiff_folder(path)) return ScanFormat::tiff;
  if (is_directory(status))
    throw Error(subject + ": it is a folder with neither TIFF files nor Zarr metadata", hint);
  return ScanFormat::hdf5;
}

}  // namespace sinoflow::loaders
