#include "formats/objects/http.hpp"

#include "runtime/core/error.hpp"

#ifdef SINOFLOW_CURL

#include <curl/curl.h>
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstring>
#include <list>
#include <memory>
#include <mutex>

#include "runtime/core/io_pool.hpp"

namespace sinoflow::inline formats::http {
namespace {

/// It signs with the hash that a request's header gives.
constexpr unsigned least_version = 0x07'57'00;

std::atomic<bool> is_loaded = false;

struct Curl {
  template <class Function>
  Function* find(const char* name) {
    void* const address = library != nullptr ? dlsym(library, name) : nullptr;
    is_whole = is_whole && address != nullptr;
    return reinterpret_cast<Function*>(address);
  }

  Curl() {
    is_whole = is_whole && version_info(CURLVERSION_NOW)->version_num >= least_version &&
               global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
    is_loaded = is_whole;
  }

  /// The one of the build comes first, since a conda environment's is not on the search path.
  static void* open() {
    void* const built_with = dlopen(SINOFLOW_CURL, RTLD_NOW);
    return built_with != nullptr ? built_with : dlopen("libcurl.so.4", RTLD_NOW);
  }

  void* library = open();
  bool is_whole = true;
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member of that name.
#define SINOFLOW_FIND(name) decltype(&curl_##name) name = find<decltype(curl_##name)>("curl_" #name)
  SINOFLOW_FIND(version_info);
  SINOFLOW_FIND(global_init);
  SINOFLOW_FIND(free);
  SINOFLOW_FIND(slist_append);
  SINOFLOW_FIND(slist_free_all);
  SINOFLOW_FIND(easy_init);
  SINOFLOW_FIND(easy_cleanup);
  SINOFLOW_FIND(easy_setopt);
  SINOFLOW_FIND(easy_getinfo);
  SINOFLOW_FIND(easy_header);
  SINOFLOW_FIND(easy_escape);
  SINOFLOW_FIND(easy_strerror);
  SINOFLOW_FIND(multi_init);
  SINOFLOW_FIND(multi_setopt);
  SINOFLOW_FIND(multi_add_handle);
  SINOFLOW_FIND(multi_remove_handle);
  SINOFLOW_FIND(multi_perform);
  SINOFLOW_FIND(multi_poll);
  SINOFLOW_FIND(multi_wakeup);
  SINOFLOW_FIND(multi_info_read);
#undef SINOFLOW_FIND
};

const Curl& curl() {
  static const Curl functions;
  return functions;
}

/// One pool of connections, and one copy of the certificates. It has no thread: one of those that wait drives
/// the transfers of all.
class Connections {
 public:
  /// It is never destroyed. A forked child gets its own, since it must not touch its parent's sockets.
  static Connections& of_process() {
    static std::mutex mutex;
    static Connections* own = nullptr;
    const std::scoped_lock lock(mutex);
    if (own == nullptr || own->process_ != getpid()) own = new Connections;
    return *own;
  }

  CURLcode perform(CURL* handle) {
    std::unique_lock lock(mutex_);
    const auto own = transfers_.emplace(transfers_.end(), handle);
    curl().multi_wakeup(multi_);
    own->changed.wait(lock, [&] { return own->result || !is_driven_; });
    if (!own->result) drive(lock, *own);
    const CURLcode result = own->result.value_or(CURLE_FAILED_INIT);
    transfers_.erase(own);
    const auto next = std::ranges::find_if(transfers_, [](const Transfer& other) { return !other.result; });
    if (!is_driven_ && next != transfers_.end()) next->changed.notify_one();
    return result;
  }

 private:
  struct Transfer {
    explicit Transfer(CURL* its_handle) : handle(its_handle) {}

    void end(CURLcode code) {
      result = code;
      changed.notify_one();
    }

    CURL* handle;
    bool is_started = false;
    std::optional<CURLcode> result;
    std::condition_variable changed;
  };

  Connections() {
    if (multi_ == nullptr) throw std::bad_alloc();
    curl().multi_setopt(multi_, CURLMOPT_MAXCONNECTS, long{IoLimits::most_waiting + 34});
  }

  void drive(std::unique_lock<std::mutex>& lock, const Transfer& own) {
    is_driven_ = true;
    for (bool is_first = true; !own.result; is_first = false) {
      for (Transfer& each : transfers_) {
        if (!std::exchange(each.is_started, true) && curl().multi_add_handle(multi_, each.handle) != CURLM_OK)
          each.end(CURLE_OUT_OF_MEMORY);
      }
      lock.unlock();
      int count = 0;
      if (!is_first) curl().multi_poll(multi_, nullptr, 0, 200, nullptr);
      curl().multi_perform(multi_, &count);
      lock.lock();
      while (const CURLMsg* const message = curl().multi_info_read(multi_, &count)) {
        Transfer& ended = *std::ranges::find(transfers_, message->easy_handle, &Transfer::handle);
        ended.end(message->data.result);
        curl().multi_remove_handle(multi_, ended.handle);
      }
    }
    is_driven_ = false;
  }

  pid_t process_ = getpid();
  CURLM* multi_ = curl().multi_init();
  std::mutex mutex_;
  std::list<Transfer> transfers_;
  bool is_driven_ = false;
};

class Exchange {
 public:
  explicit Exchange(const Request& request) : request_(request), unsent_(request.body) {
    if (!handle_) throw std::bad_alloc();
    reply_.text.reserve(longest_text);
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_PATH_AS_IS, 1L);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_USERAGENT, "sinoflow");
    // Many connections are faster than the streams of one.
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_BUFFERSIZE, long{64_KiB});
    set(CURLOPT_CONNECTTIMEOUT, request.stalled_seconds);
    set(CURLOPT_LOW_SPEED_TIME, request.stalled_seconds);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_FOLLOWLOCATION, request.follows_redirects ? 1L : 0L);
    set(CURLOPT_REDIR_PROTOCOLS_STR, request.url.starts_with("https") ? "https" : "http,https");
    set(CURLOPT_MAXREDIRS, 5L);
    set(CURLOPT_WRITEFUNCTION, &Exchange::receive);
    set(CURLOPT_WRITEDATA, this);
    if (!request.certificates.empty()) set(CURLOPT_CAINFO, request.certificates.c_str());
    if (!request.signing.empty()) {
      set(CURLOPT_AWS_SIGV4, request.signing.c_str());
      set(CURLOPT_USERNAME, request.key_id.c_str());
      set(CURLOPT_PASSWORD, request.secret.c_str());
    }
    for (const std::string& header : request.headers) add_header(header.c_str());
    if (request.method == "PUT") set_body();
    if (request.method == "DELETE") set(CURLOPT_CUSTOMREQUEST, "DELETE");
    set(CURLOPT_HTTPHEADER, headers_.get());
  }

  Reply run() && {
    const CURLcode code = Connections::of_process().perform(handle_.get());
    reply_.status = status();
    for (const char* name :
         {"content-range", "content-length", "etag", "retry-after", "x-amz-bucket-region"}) {
      if (curl_header* found = nullptr;
          curl().easy_header(handle_.get(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK)
        reply_.headers[name] = found->value;
    }
    if (code != CURLE_OK && !reply_.is_cut) reply_.failure = curl().easy_strerror(code);
    constexpr std::array lasting{CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE,
                                 CURLE_URL_MALFORMAT, CURLE_UNSUPPORTED_PROTOCOL, CURLE_TOO_MANY_REDIRECTS};
    reply_.may_pass = !reply_.failure.empty() && std::ranges::count(lasting, code) == 0;
    return std::move(reply_);
  }

 private:
  static constexpr Bytes longest_text = 2_KiB;

  void set(CURLoption option, auto value) {
    if (const CURLcode code = curl().easy_setopt(handle_.get(), option, value); code != CURLE_OK)
      throw Error(std::string("libcurl refuses a setting: ") + curl().easy_strerror(code));
  }

  void add_header(const char* header) {
    curl_slist* const longer = curl().slist_append(headers_.get(), header);
    if (longer == nullptr) throw std::bad_alloc();
    if (!headers_) headers_.reset(longer);
  }

  void set_body() {
    set(CURLOPT_UPLOAD, 1L);
    set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(unsent_.size()));
    set(CURLOPT_READFUNCTION, &Exchange::supply);
    set(CURLOPT_READDATA, this);
    // Waiting for leave to send would cost a round trip.
    set(CURLOPT_EXPECT_100_TIMEOUT_MS, 0L);
  }

  long status() const {
    long code = 0;
    curl().easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &code);
    return code;
  }

  static std::size_t supply(char* bytes, std::size_t /*one*/, std::size_t size, void* data) {
    std::span<const std::byte>& unsent = static_cast<Exchange*>(data)->unsent_;
    size = std::min(size, unsent.size());
    std::copy_n(unsent.data(), size, reinterpret_cast<std::byte*>(bytes));
    unsent = unsent.subspan(size);
    return size;
  }

  static std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t size, void* data) {
    Exchange& exchange = *static_cast<Exchange*>(data);
    Reply& reply = exchange.reply_;
    if (exchange.status() / 100 != 2 || exchange.request_.method != "GET") {
      reply.text.append(bytes, std::min(size, longest_text - reply.text.size()));
      return size;
    }
    const std::span<std::byte> room = exchange.request_.room.subspan(reply.size);
    const std::size_t taken = std::min(size, room.size());
    std::copy_n(reinterpret_cast<const std::byte*>(bytes), taken, room.data());
    reply.size += taken;
    reply.is_cut = taken < size;
    return taken;
  }

  const Request& request_;
  std::span<const std::byte> unsent_;
  Reply reply_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl().slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> handle_{curl().easy_init(), curl().easy_cleanup};
};

}  // namespace

void require_library(const std::string& subject) {
  if (!curl().is_whole)
    throw Error(subject + " needs libcurl 7.87 or later, which is not on this machine",
                "Install it, or copy the store to a folder.");
}

Bytes memory_allowance() { return is_loaded ? 24_MiB : 0; }

Reply send(const Request& request) {
  const io::Wait wait;
  return Exchange(request).run();
}

std::string escaped(std::string_view text) {
  if (text.empty()) return {};
  const std::unique_ptr<char, void (*)(void*)> coded(
      curl().easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl().free);
  if (!coded) throw std::bad_alloc();
  return coded.get();
}

}  // namespace sinoflow::inline formats::http

#else

namespace sinoflow::inline formats::http {

void require_library(const std::string& subject) {
  throw Error(subject + " needs libcurl, which this sinoflow is built without",
              "Build it with libcurl's headers, or copy the store to a folder.");
}

Bytes memory_allowance() { return 0; }
Reply send(const Request& /*request*/) { throw std::logic_error("a request without libcurl"); }
std::string escaped(std::string_view /*text*/) { throw std::logic_error("an address without libcurl"); }

}  // namespace sinoflow::inline formats::http

#endif
