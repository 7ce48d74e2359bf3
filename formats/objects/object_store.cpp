#include "formats/objects/object_store.hpp"

#include <fmt/format.h>

#include "runtime/core/error.hpp"

namespace sinoflow::inline formats {

std::optional<std::string> ObjectStore::get_text(const std::string& key, Bytes limit) const {
  for (std::string text(64_KiB, '\0');;) {
    const std::optional<ObjectPart> part = get(key, 0, std::as_writable_bytes(std::span(text)));
    if (!part) return std::nullopt;
    if (part->total == part->size) return text.substr(0, part->size);
    if (part->total > limit)
      throw Error(fmt::format("cannot read {}: it is over {} MiB", name_of(key), limit / 1_MiB));
    // A server that gives no length tells only that there is more.
    text.resize(std::max(part->total, std::min(2 * text.size(), limit)));
  }
}

}  // namespace sinoflow::inline formats
