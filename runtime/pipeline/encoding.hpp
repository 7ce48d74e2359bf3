#pragma once

#include <string>
#include <string_view>

namespace sinoflow {

/// The text of a file in UTF-8, UTF-16 or UTF-32, as UTF-8 with no byte order mark and "\n" at each line's
/// end. Bytes that are not valid UTF-8 pass, since they do no harm in a comment. Throws Error for what is not
/// text.
std::string decode_text(std::string_view bytes, const std::string& file_name);

bool is_valid_utf8(std::string_view text);

}  // namespace sinoflow
