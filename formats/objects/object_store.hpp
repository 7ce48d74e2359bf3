#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

#include "runtime/core/bytes.hpp"
#include "runtime/core/function_ref.hpp"

namespace sinoflow::inline formats {

/// A server has denied a request, or has not answered it. It is no `Error`, so that no code which takes
/// one to mean "this is not in the file" can catch it.
class RequestFailure : public std::runtime_error {
 public:
  RequestFailure(const std::string& cause, const std::string& hint, bool was_denied = false)
      : std::runtime_error(cause + "\n  " + hint), is_denial(was_denied) {}

  bool is_denial;
};

/// What a read has got of an object.
struct ObjectPart {
  Bytes size = 0;
  /// Of the whole object.
  Bytes total = 0;
  /// It changes where the object is replaced; 0 where nothing tells.
  std::uint64_t version = 0;
};

struct ListedObject {
  /// Below the store's root. A folder's has no slash at its end.
  std::string key;
  bool is_folder = false;
  Bytes size = 0;
  std::uint64_t version = 0;
};

/// The objects below one root, by keys such as "data/c/0/1". Many threads may call it at once.
class ObjectStore {
 public:
  /// As the offset of a read: it ends where the object does.
  static constexpr Bytes tail = ~Bytes{0};
  enum class Depth : std::uint8_t { children, all };
  /// Returns whether to go on.
  using PageVisitor = FunctionRef<bool(std::span<const ListedObject>)>;

  virtual ~ObjectStore() = default;

  /// As the user has named it.
  virtual const std::filesystem::path& root() const = 0;

  /// Fills `room`, or as much of it as the object has from `offset` on. Nothing only where the object is
  /// surely absent.
  virtual std::optional<ObjectPart> get(const std::string& key, Bytes offset,
                                        std::span<std::byte> room) const = 0;
  virtual void put(const std::string& key, std::span<const std::byte> contents) = 0;
  /// `folder` is empty, or ends in a slash.
  virtual void list(const std::string& folder, Depth depth, PageVisitor visit) const = 0;
  /// It may be absent.
  virtual void remove(const std::string& key) = 0;

  std::string name_of(const std::string& key) const { return root() / key; }
  /// Refuses one that is over `limit`.
  std::optional<std::string> get_text(const std::string& key, Bytes limit) const;
  void put_text(const std::string& key, std::string_view text) { put(key, std::as_bytes(std::span(text))); }
};

}  // namespace sinoflow::inline formats
