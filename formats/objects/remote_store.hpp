#pragma once

#include <mutex>

#include "formats/objects/endpoint.hpp"
#include "formats/objects/object_store.hpp"

namespace sinoflow::inline formats {

/// Objects on S3, on Google Cloud Storage or on a web server. A request whose fault may pass is tried again;
/// what still fails throws RequestFailure. Making one sends nothing.
class RemoteStore : public ObjectStore {
 public:
  explicit RemoteStore(const std::filesystem::path& address)
      : root_(address), endpoint_(address.native()), region_(endpoint_.region()) {}

  bool is_bucket() const { return endpoint_.is_bucket(); }

  /// As `put`, but where the server can, it keeps an object that is there.
  void put_if_absent(const std::string& key, std::string_view text);

  const std::filesystem::path& root() const override { return root_; }
  std::optional<ObjectPart> get(const std::string& key, Bytes offset,
                                std::span<std::byte> room) const override;
  void put(const std::string& key, std::span<const std::byte> contents) override;
  void list(const std::string& folder, Depth depth, PageVisitor visit) const override;
  void remove(const std::string& key) override;

 private:
  /// `make` gets the region. `flaw_of` says what is wrong with a successful reply, which is then tried again.
  http::Reply exchange(FunctionRef<http::Request(const std::string&)> make,
                       FunctionRef<std::string(const http::Reply&)> flaw_of) const;
  http::Reply change(const char* method, const std::string& key, std::span<const std::byte> body,
                     const std::string& header = {}) const;
  bool says_absent(const http::Reply& reply) const;
  [[noreturn]] void fail(const char* verb, const std::string& key, const http::Reply& reply) const;

  std::filesystem::path root_;
  Endpoint endpoint_;
  mutable std::mutex mutex_;
  /// A server may correct it.
  mutable std::string region_;
};

}  // namespace sinoflow::inline formats
