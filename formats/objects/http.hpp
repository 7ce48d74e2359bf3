// Requests through libcurl, which is loaded only once an address is used: it would add to the start and to
// the memory of every run.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "runtime/core/bytes.hpp"

namespace sinoflow::inline formats::http {

struct Request {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers;
  /// libcurl's scope of Signature Version 4, or empty.
  std::string signing;
  std::string key_id;
  std::string secret;
  /// The authorities to trust in place of the system's, or empty.
  std::string certificates;
  /// Only for a request that carries no secret.
  bool follows_redirects = false;
  long stalled_seconds = 30;
  std::span<const std::byte> body;
  /// For the body of a successful reply.
  std::span<std::byte> room;
};

struct Reply {
  /// Why there is no whole reply, or empty.
  std::string failure;
  bool may_pass = false;
  long status = 0;
  /// Of what is in the room.
  Bytes size = 0;
  /// The body was longer than the room.
  bool is_cut = false;
  /// The start of any other body.
  std::string text;
  /// By names in lower case.
  std::map<std::string, std::string> headers;

  bool is_success() const { return failure.empty() && status / 100 == 2; }
  std::string header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }
};

/// Throws an Error that starts with `subject` where this build or this machine has no libcurl.
void require_library(const std::string& subject);

/// What the library, its certificates and its connections may add to the process; 0 until it is loaded.
Bytes memory_allowance();

// These come after `require_library`.

/// Many threads may call it at once, and share their connections.
Reply send(const Request& request);
/// Percent-encodes all but the unreserved characters.
std::string escaped(std::string_view text);

}  // namespace sinoflow::inline formats::http
