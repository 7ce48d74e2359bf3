#pragma once

#include <string>
#include <string_view>

#include "runtime/core/bytes.hpp"

namespace sinoflow::inline runtime {

/// Plain bytes, or a decimal number and K, M, G or T, in either case and also spelt as in 8GB or 8GiB.
/// All are powers of 1024. Throws Error.
Bytes parse_size(std::string_view text);

/// For people to read: "1.4 GiB".
std::string format_size(Bytes size);

/// For a message that also gives the smaller `limit`: "just over 1.4 GiB" where the two would read the same.
std::string format_size_above(Bytes size, Bytes limit);

/// For people to type: "1.4G". It is rounded up, so that `parse_size` gives no less than `size`.
std::string size_as_flag(Bytes size);

}  // namespace sinoflow::inline runtime
