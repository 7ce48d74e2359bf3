#include "loaders/images/scan_format.hpp"

#include <fmt/format.h>

#include "formats/images/image_formats.hpp"
#include "formats/storage/ownership.hpp"
#include "formats/zarr/store.hpp"
#include "loaders/images/listing.hpp"
#include "runtime/core/address.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::loaders {

ScanFormat format_of(const std::filesystem::path& path, const std::string& role) {
  if (is_address(path)) return ScanFormat::zarr;
  std::error_code failure;
  const std::filesystem::file_status status = std::filesystem::status(path, failure);
  const std::string subject = fmt::format("cannot read the {} from {}", role, path.string());
  if (failure) throw Error(fmt::format("{}: {}", subject, failure.message()));
  const std::string hint =
      "Use an HDF5 file, a Zarr group, or a file or a folder of TIFF, EDF or FITS images.";
  if (!is_regular_file(status) && !is_directory(status)) throw Error(subject + ": it is not a file", hint);
  if (zarr::is_store(path)) return ScanFormat::zarr;
  if (format_by_contents(path) || is_image_folder(path, true)) return ScanFormat::tiff;
  if (!is_directory(status)) {
    const std::string_view known = other_known_format(path);
    if (known.empty() || start_of_file(path).starts_with("\x89HDF")) return ScanFormat::hdf5;
    throw Error(fmt::format("{}: it is a {} file, which sinoflow does not read", subject, known), hint);
  }
  for (const std::string& name : files_matching(path, "*")) {
    if (const std::string_view known = other_known_format(path / name); !known.empty())
      throw Error(fmt::format("{}: it holds {} files, such as {}, which sinoflow does not read", subject,
                              known, name),
                  hint);
  }
  throw Error(subject + ": it is a folder with neither TIFF files nor Zarr metadata", hint);
}

}  // namespace sinoflow::loaders
