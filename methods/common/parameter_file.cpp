#include "methods/common/parameter_file.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "runtime/core/bytes.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"
#include "runtime/core/value.hpp"

namespace sinoflow {

std::string read_parameter_file(const std::string& parameter, const std::string& path,
                                const std::string& hint) {
  const auto refusal = [&](const std::string& cause) {
    return ParameterError(parameter,
                          fmt::format("is {}, which cannot be read: {}", Value(path).to_yaml(), cause), hint);
  };
  std::string bytes(64_KiB, '\0');
  errno = 0;
  std::ifstream file(path, std::ios::binary);
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  if (!file.eof()) throw refusal(file.good() ? "it is too long" : std::generic_category().message(errno));
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  return decode_text(bytes, path);
}

}  // namespace sinoflow
