#include "formats/objects/remote_store.hpp"

#include <fmt/format.h>

#include <cmath>
#include <pugixml.hpp>
#include <random>
#include <thread>

#include "runtime/core/hash.hpp"
#include "runtime/core/io_pool.hpp"
#include "runtime/core/plain_text.hpp"

namespace sinoflow::inline formats {
namespace {

/// Such as NoSuchKey. The rest of the body may quote the request, with its token.
std::string error_code_of(const http::Reply& reply) {
  pugi::xml_document body;
  body.load_buffer(reply.text.data(), reply.text.size());
  const std::string code = body.child("Error").child_value("Code");
  return is_region_name(code) && code.size() < 50 ? code : "";
}

bool is_worth_repeating(const http::Reply& reply) {
  if (!reply.failure.empty()) return reply.may_pass;
  return reply.status == 408 || reply.status == 429 || (reply.status >= 500 && reply.status != 501) ||
         (reply.status == 400 && error_code_of(reply) == "RequestTimeout");
}

/// Twice as long each time, and by chance, so that many who were throttled together do not return together.
void back_off(std::size_t attempt, const http::Reply& reply) {
  std::random_device chance;
  const double usual = std::min(std::ldexp(0.1, static_cast<int>(attempt)), 20.0) *
                       std::uniform_real_distribution(0.5, 1.0)(chance);
  const double asked = std::min(number_from<unsigned>(reply.header("retry-after")).value_or(0), 60U);
  constexpr std::chrono::duration<double> nap(0.05);
  for (std::chrono::duration<double> left(std::max(usual, asked)); left.count() > 0; left -= nap) {
    io::throw_if_stopped();
    const io::Wait wait;
    std::this_thread::sleep_for(std::min(left, nap));
  }
}

/// From "bytes FIRST-LAST/TOTAL".
struct ContentRange {
  explicit ContentRange(std::string_view text) {
    if (!text.starts_with("bytes ")) return;
    first = number_from<Bytes>(text.substr(6, text.find('-') - 6));
    total = number_from<Bytes>(text.substr(text.find('/') + 1));
  }

  std::optional<Bytes> first;
  std::optional<Bytes> total;
};

std::string flaw_of_range(const http::Reply& reply, Bytes offset, Bytes wanted) {
  // Only its length shows that a whole object has all come.
  if (reply.status != 206) return reply.is_cut || reply.status == 200 ? "" : "the reply has no body";
  const ContentRange range(reply.header("content-range"));
  if (!range.total) return "the reply does not say what it holds";
  const Bytes first = offset == ObjectStore::tail ? *range.total - std::min(*range.total, wanted) : offset;
  const bool is_whole =
      range.first == first && first <= *range.total && reply.size == std::min(wanted, *range.total - first);
  return is_whole && !reply.is_cut ? "" : "the reply is not the range that was asked for";
}

std::uint64_t version_of(const std::string& tag) { return tag.empty() ? 0 : stable_hash(tag); }

}  // namespace

http::Reply RemoteStore::exchange(FunctionRef<http::Request(const std::string&)> make,
                                  FunctionRef<std::string(const http::Reply&)> flaw_of) const {
  bool has_moved = false;
  for (std::size_t attempt = 0;;) {
    std::unique_lock lock(mutex_);
    const std::string region = region_;
    lock.unlock();
    http::Reply reply = http::send(make(region));
    if (reply.is_success()) {
      reply.failure = flaw_of(reply);
      if (reply.failure.empty()) return reply;
      reply.may_pass = true;
    }
    // In place of following a redirect, which could take the credentials anywhere.
    if (const std::string named = reply.header("x-amz-bucket-region");
        is_region_name(named) && named != region && !std::exchange(has_moved, true)) {
      lock.lock();
      region_ = named;
      continue;
    }
    if (!is_worth_repeating(reply) || attempt + 1 >= endpoint_.attempts()) return reply;
    back_off(attempt++, reply);
  }
}

// A proxy's 404, or that for a missing bucket, says nothing of the object.
bool RemoteStore::says_absent(const http::Reply& reply) const {
  return reply.failure.empty() && reply.status == 404 &&
         (!is_bucket() || error_code_of(reply) == "NoSuchKey");
}

void RemoteStore::fail(const char* verb, const std::string& key, const http::Reply& reply) const {
  const std::string code = error_code_of(reply);
  std::string cause = fmt::format("cannot {} {}: ", verb, name_of(key));
  cause += reply.failure.empty()
               ? fmt::format("the server answers {}{}{}", reply.status, code.empty() ? "" : " ", code)
               : reply.failure;
  if (is_worth_repeating(reply))
    throw RequestFailure(fmt::format("{}, in the last of {} attempts", cause, endpoint_.attempts()),
                         "Check the network and the endpoint, and try again; a run can --resume.");
  if (!reply.failure.empty())
    throw RequestFailure(
        cause, "Check the address. For a private authority, name its certificate in SSL_CERT_FILE.");
  if (reply.status == 401 || reply.status == 403) throw RequestFailure(cause, endpoint_.advice(), true);
  throw RequestFailure(
      cause, reply.status / 100 == 3
                 ? "Credentials follow no redirect: set the endpoint to the server that has the bucket."
                 : "Check the bucket's name, the endpoint, and that the credentials have not expired.");
}

std::optional<ObjectPart> RemoteStore::get(const std::string& key, Bytes offset,
                                           std::span<std::byte> room) const {
  const auto make = [&](const std::string& region) {
    http::Request request = endpoint_.for_object(key, region);
    request.headers.push_back(offset == tail
                                  ? fmt::format("Range: bytes=-{}", room.size())
                                  : fmt::format("Range: bytes={}-{}", offset, offset + room.size() - 1));
    request.room = room;
    return request;
  };
  const http::Reply reply =
      exchange(make, [&](const http::Reply& got) { return flaw_of_range(got, offset, room.size()); });
  if (says_absent(reply)) return std::nullopt;
  if (reply.failure.empty() && reply.status == 416)
    return ObjectPart{0, ContentRange(reply.header("content-range")).total.value_or(0)};
  if (!reply.is_success()) fail("read", key, reply);
  const std::uint64_t version = version_of(reply.header("etag"));
  if (reply.status == 206)
    return ObjectPart{reply.size, ContentRange(reply.header("content-range")).total.value_or(0), version};
  if (offset != 0 && (offset != tail || reply.is_cut))
    throw RequestFailure(
        fmt::format("cannot read a part of {}: the server sends only whole files", name_of(key)),
        "Shards need a server that takes ranges.");
  return ObjectPart{
      reply.size,
      reply.is_cut ? std::max(number_from<Bytes>(reply.header("content-length")).value_or(0), reply.size + 1)
                   : reply.size,
      version};
}

http::Reply RemoteStore::change(const char* method, const std::string& key, std::span<const std::byte> body,
                                const std::string& header) const {
  const auto make = [&](const std::string& region) {
    http::Request request = endpoint_.for_object(key, region);
    request.method = method;
    request.body = body;
    if (!header.empty()) request.headers.push_back(header);
    return request;
  };
  return exchange(make, [](const http::Reply& reply) { return error_code_of(reply); });
}

void RemoteStore::put(const std::string& key, std::span<const std::byte> contents) {
  if (const http::Reply reply = change("PUT", key, contents); !reply.is_success()) fail("write", key, reply);
}

void RemoteStore::put_if_absent(const std::string& key, std::string_view text) {
  const bool is_s3 = root_.native().starts_with("s3");
  const http::Reply reply =
      change("PUT", key, std::as_bytes(std::span(text)), is_s3 ? "If-None-Match: *" : "");
  if (reply.status == 400 || reply.status == 501) return put_text(key, text);  // It knows no such condition.
  if (!reply.is_success() && reply.status != 409 && reply.status != 412) fail("write", key, reply);
}

void RemoteStore::remove(const std::string& key) {
  if (const http::Reply reply = change("DELETE", key, {}); !reply.is_success() && !says_absent(reply))
    fail("delete", key, reply);
}

void RemoteStore::list(const std::string& folder, Depth depth, PageVisitor visit) const {
  if (!is_bucket())
    throw RequestFailure(fmt::format("cannot list {}: a web server gives no listing", name_of(folder)),
                         "Consolidate the store's metadata, as zarr.consolidate_metadata does.");
  const std::string& prefix = endpoint_.prefix();
  // For 1000 keys of the greatest length.
  constexpr Bytes largest_page = 2_MiB;
  const auto memory = std::make_unique_for_overwrite<std::byte[]>(largest_page);
  for (std::string token;;) {
    const auto make = [&](const std::string& region) {
      http::Request request = endpoint_.for_bucket(
          fmt::format("{}{}list-type=2&max-keys=1000&prefix={}",
                      token.empty() ? "" : "continuation-token=" + http::escaped(token) + "&",
                      depth == Depth::children ? "delimiter=%2F&" : "", http::escaped(prefix + folder)),
          region);
      request.room = {memory.get(), largest_page};
      return request;
    };
    pugi::xml_document body;
    const http::Reply reply = exchange(make, [&](const http::Reply& got) {
      const bool is_listing =
          body.load_buffer_inplace(memory.get(), got.size) && body.child("ListBucketResult");
      return std::string(is_listing ? "" : "the reply is no whole listing");
    });
    if (!reply.is_success()) fail("list", folder, reply);
    const pugi::xml_node result = body.child("ListBucketResult");
    std::vector<ListedObject> page;
    for (const pugi::xml_node entry : result) {
      const bool is_folder = std::string_view(entry.name()) == "CommonPrefixes";
      const std::string_view key = entry.child_value(is_folder ? "Prefix" : "Key");
      // Consoles mark a folder with an empty object whose key ends in a slash.
      if (key.empty() || !key.starts_with(prefix + folder) || key.ends_with('/') != is_folder) continue;
      page.push_back(
          {std::string(key.substr(prefix.size(), key.size() - prefix.size() - (is_folder ? 1 : 0))),
           is_folder, entry.child("Size").text().as_ullong(),
           version_of(std::string(entry.child_value("ETag")) + entry.child_value("LastModified"))});
    }
    if (!visit(page) || !result.child("IsTruncated").text().as_bool()) return;
    const std::string next = result.child_value("NextContinuationToken");
    if (next.empty() || next == token)
      throw RequestFailure(fmt::format("cannot list {}: the server gives no next page", name_of(folder)),
                           "It must know S3's ListObjectsV2.");
    token = next;
  }
}

}  // namespace sinoflow::inline formats
