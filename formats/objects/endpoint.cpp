#include "formats/objects/endpoint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "formats/objects/aws_profile.hpp"
#include "runtime/core/address.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"
#include "runtime/host/small_files.hpp"

namespace sinoflow::inline formats {
namespace {

using Settings = std::map<std::string, std::string>;

/// The first that is set, or else `otherwise`.
std::string variable(std::initializer_list<const char*> names, const std::string& otherwise = {}) {
  for (const char* name : names) {
    if (const char* const value = std::getenv(name); value != nullptr && *value != 0) return value;
  }
  return otherwise;
}

/// A pasted secret often ends in white space. Within it, a line's end would start another header.
std::string one_word(std::string text, const char* what) {
  text.erase(text.find_last_not_of(" \t\r\n") + 1).erase(0, text.find_first_not_of(" \t"));
  if (std::ranges::any_of(text, [](unsigned char letter) { return letter <= ' '; }))
    throw Error(fmt::format("{} has white space in it", what), "Set it again, as one word.");
  return text;
}

std::string server_from(const std::string& setting) {
  std::string url = one_word(setting, "the address of the endpoint");
  if (url.empty()) return url;
  require_no_secret(url);
  if (!url.starts_with("http://") && !url.starts_with("https://"))
    throw Error("the address of the endpoint starts with neither https:// nor http://",
                "Write it as in https://s3.example.org:9000.");
  return url.erase(url.find_last_not_of('/') + 1);
}

Settings aws_section(const char* file_variable, const char* name, const std::string& section) {
  const std::string file = variable({file_variable}, variable({"HOME"}) + "/.aws/" + name);
  return settings_in_section(decode_text(read_small_file(file), file), section);
}

Settings aws_profile() {
  const std::string name = variable({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"}, "default");
  const auto in_config = [](const std::string& section) {
    return aws_section("AWS_CONFIG_FILE", "config", section);
  };
  Settings settings = aws_section("AWS_SHARED_CREDENTIALS_FILE", "credentials", name);
  settings.merge(in_config("profile " + name));
  if (name == "default") settings.merge(in_config(name));
  if (settings.empty() && name != "default")
    throw Error(fmt::format("AWS_PROFILE is '{}', but the files in ~/.aws have no such profile", name),
                "Correct it, or unset it.");
  if (settings.contains("services")) settings.merge(in_config("services " + settings["services"]));
  return settings;
}

std::string escaped_path(std::string_view path) {
  std::string result;
  for (const std::string_view part : split_at(path, '/')) result += "/" + http::escaped(part);
  return result;
}

}  // namespace

bool is_region_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  });
}

Endpoint::Endpoint(std::string_view address) {
  const std::string_view scheme = address.substr(0, address.find(':'));
  const std::string_view rest = address.substr(scheme.size() + 3);
  require_no_secret(address);
  http::require_library(std::string(address));
  attempts_ = std::clamp<std::size_t>(number_in_environment("AWS_MAX_ATTEMPTS").value_or(attempts_), 1, 100);
  common_.stalled_seconds = static_cast<long>(
      std::clamp<std::uint64_t>(number_in_environment("SINOFLOW_STALLED_SECONDS").value_or(30), 1, 3600));
  common_.certificates = variable({"CURL_CA_BUNDLE", "SSL_CERT_FILE"});
  if (scheme.starts_with("http")) {
    // It is as a browser shows it: escaped, but perhaps for its spaces.
    for (const char letter : address.substr(0, address.find_last_not_of('/') + 1))
      server_ += letter == ' ' ? "%20" : std::string(1, letter);
    common_.follows_redirects = true;
    return;
  }
  bucket_ = rest.substr(0, rest.find('/'));
  if (!std::ranges::all_of(split_at(bucket_, '.'), is_region_name) ||
      bucket_.find_first_not_of('.') == std::string::npos)
    throw Error(fmt::format("{} names no bucket", address),
                fmt::format("Write it as in {}://bucket/scan.zarr.", scheme));
  for (const std::string_view part : split_at(rest.substr(bucket_.size()), '/')) {
    if (part == "." || part == "..")
      throw Error(fmt::format("{} has '{}' in it, which a bucket takes as a name", address, part),
                  "Write the whole path.");
    prefix_ += fmt::format("{}/", part);
  }
  scheme == "s3" ? read_aws_settings() : read_google_settings();
  if (common_.key_id.empty() != common_.secret.empty())
    throw Error(fmt::format("the credentials for {} have only one of the key's id and its secret", address),
                "Set both.");
  if (!common_.key_id.empty()) common_.headers.emplace_back("x-amz-content-sha256: UNSIGNED-PAYLOAD");
}

void Endpoint::read_aws_settings() {
  Settings profile = aws_profile();
  region_ = one_word(variable({"AWS_REGION", "AWS_DEFAULT_REGION"}, profile["region"]), "the region");
  if (region_.empty()) region_ = "us-east-1";
  if (!is_region_name(region_))
    throw Error(fmt::format("'{}' is no region", region_), "Set AWS_REGION, as in eu-west-2.");
  server_ = server_from(
      variable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"},
               profile[profile.contains("s3.endpoint_url") ? "s3.endpoint_url" : "endpoint_url"]));
  common_.certificates = variable(
      {"AWS_CA_BUNDLE"}, profile.contains("ca_bundle") ? profile["ca_bundle"] : common_.certificates);
  advice_ = "It was not signed. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE.";
  if (const std::string word = lowered(variable({"AWS_NO_SIGN_REQUEST"}));
      word == "yes" || word == "true" || word == "1")
    return;
  if (!variable({"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"}).empty()) {
    profile = {{"aws_access_key_id", variable({"AWS_ACCESS_KEY_ID"})},
               {"aws_secret_access_key", variable({"AWS_SECRET_ACCESS_KEY"})},
               {"aws_session_token", variable({"AWS_SESSION_TOKEN"})}};
  }
  for (const char* way : {"role_arn", "sso_session", "sso_start_url", "credential_process"}) {
    if (profile.contains(way))
      throw Error(
          fmt::format("the AWS profile gets its credentials by '{}', which sinoflow does not follow", way),
          "First run: eval \"$(aws configure export-credentials --format env)\"");
  }
  common_.key_id = one_word(profile["aws_access_key_id"], "the id of the access key");
  common_.secret = one_word(profile["aws_secret_access_key"], "the secret key");
  if (common_.key_id.empty()) return;
  if (const std::string token = one_word(profile["aws_session_token"], "the session token"); !token.empty())
    common_.headers.push_back("x-amz-security-token: " + token);
  advice_ =
      "Check the key, and what it may do in the bucket. To read public data, set AWS_NO_SIGN_REQUEST=YES.";
}

void Endpoint::read_google_settings() {
  region_ = "auto";
  server_ = server_from(variable({"STORAGE_EMULATOR_HOST"}, "https://storage.googleapis.com"));
  advice_ =
      "Set GOOGLE_OAUTH_ACCESS_TOKEN to a fresh 'gcloud auth print-access-token'; or set GS_ACCESS_KEY_ID "
      "and GS_SECRET_ACCESS_KEY.";
  common_.key_id = one_word(variable({"GS_ACCESS_KEY_ID"}), "GS_ACCESS_KEY_ID");
  common_.secret = one_word(variable({"GS_SECRET_ACCESS_KEY"}), "GS_SECRET_ACCESS_KEY");
  const std::string token =
      one_word(variable({"GOOGLE_OAUTH_ACCESS_TOKEN", "CLOUDSDK_AUTH_ACCESS_TOKEN"}), "the access token");
  if (common_.key_id.empty() && !token.empty()) common_.headers.push_back("Authorization: Bearer " + token);
}

http::Request Endpoint::request(const std::string& rest, const std::string& region) const {
  http::Request request = common_;
  if (!request.key_id.empty()) request.signing = fmt::format("aws:amz:{}:s3", region);
  if (!server_.empty()) {
    request.url = server_ + escaped_path(bucket_) + rest;
    return request;
  }
  const std::string host =
      fmt::format("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
  // AWS's certificate does not cover a bucket with a point in its name.
  const bool fits_host = bucket_.find_first_of("._") == std::string::npos && bucket_ == lowered(bucket_);
  request.url = fits_host
                    ? fmt::format("https://{}.{}{}{}", bucket_, host, rest.starts_with('/') ? "" : "/", rest)
                    : fmt::format("https://{}/{}{}", host, bucket_, rest);
  return request;
}

http::Request Endpoint::for_object(const std::string& key, const std::string& region) const {
  return request(escaped_path(prefix_ + key), region);
}

http::Request Endpoint::for_bucket(const std::string& query, const std::string& region) const {
  return request("?" + query, region);
}

}  // namespace sinoflow::inline formats
