#pragma once

#include "formats/objects/http.hpp"

namespace sinoflow::inline formats {

/// Where the requests for an address go and who sends them, by the address and the user's settings. No
/// metadata service is asked, and one service's secrets never go to another.
class Endpoint {
 public:
  /// Its refusals repeat nothing that may be a secret.
  explicit Endpoint(std::string_view address);

  /// Otherwise it is a plain web server, which cannot list or be written to.
  bool is_bucket() const { return !bucket_.empty(); }
  /// Of the store's keys within the bucket. It is empty, or ends in a slash.
  const std::string& prefix() const { return prefix_; }
  const std::string& region() const { return region_; }
  std::size_t attempts() const { return attempts_; }
  /// What to do about a denied request.
  const std::string& advice() const { return advice_; }

  http::Request for_object(const std::string& key, const std::string& region) const;
  /// The parts of `query` are escaped and in order, as they are signed.
  http::Request for_bucket(const std::string& query, const std::string& region) const;

 private:
  void read_aws_settings();
  void read_google_settings();
  http::Request request(const std::string& rest, const std::string& region) const;

  std::string bucket_;
  std::string prefix_;
  /// Without a slash at its end. Empty for AWS's own, which depends on the region.
  std::string server_;
  std::string region_;
  std::string advice_ = "The server may want a password, which sinoflow cannot give.";
  std::size_t attempts_ = 8;
  http::Request common_;
};

/// Whether it can be a part of a host's name.
bool is_region_name(std::string_view name);

}  // namespace sinoflow::inline formats
