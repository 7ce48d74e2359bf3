#pragma once

#include <algorithm>
#include <array>
#include <filesystem>

#include "runtime/core/error.hpp"

namespace sinoflow::inline runtime {

/// Whether it names a place on a server, and not a file.
inline bool is_address(const std::filesystem::path& path) {
  return std::ranges::any_of(std::array{"s3://", "gs://", "https://", "http://"},
                             [&](const char* scheme) { return path.native().starts_with(scheme); });
}

/// An address is shown in logs and reports, so it may have no password, nor a web address a query.
inline void require_no_secret(const std::filesystem::path& path) {
  if (!is_address(path)) return;
  const std::string_view rest = std::string_view(path.native()).substr(path.native().find("://") + 3);
  if (rest.substr(0, rest.find('/')).find_first_of(path.native().starts_with("http") ? "@" : "@:") !=
          std::string_view::npos ||
      (path.native().starts_with("http") && rest.find_first_of("?#") != std::string_view::npos))
    throw Error("an address may have no password and no query, which would reach the logs",
                "Give the store as s3:// or gs://, with its credentials in the environment.");
}

/// For what can only be a file or a folder.
inline void require_local(const std::filesystem::path& path) {
  require_no_secret(path);
  if (is_address(path))
    throw Error(path.string() + " is an address, where only a Zarr store can be written",
                "Give a local path. 'export' and save_to_zarr send a volume to a bucket.");
}

inline std::filesystem::path absolute_place(const std::filesystem::path& path) {
  return is_address(path) ? path : std::filesystem::absolute(path);
}

}  // namespace sinoflow::inline runtime
