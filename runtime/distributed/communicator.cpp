#include "runtime/distributed/communicator.hpp"

#include <algorithm>

#include "runtime/core/error.hpp"
#include "runtime/core/stopwatch.hpp"
#include "runtime/core/ticker.hpp"
#include "runtime/distributed/polling.hpp"

namespace sinoflow::inline runtime {
namespace {

constexpr std::chrono::milliseconds longest_poll_pause(1);
constexpr std::chrono::milliseconds cancel_poll_period(50);
/// Most failures hit all ranks at once, and then none has to send a message to all the others.
constexpr double seconds_before_cancel = 0.1;

}  // namespace

Communicator::Communicator(std::unique_ptr<Transport> transport)
    : headers_(transport ? transport->size() : 1), transport_(std::move(transport)) {
  if (!transport_) return;
  cancel_poller_ = start_ticker(cancel_poll_period, [this] {
    if (transport_->poll_cancel()) is_cancelled_ = true;
  });
}

void Communicator::start_headers(const Header& header) {
  own_ = header;
  transport_->start_all_gather(std::as_bytes(std::span(&own_, 1)),
                               std::as_writable_bytes(std::span(headers_)));
}

void Communicator::wait_for_all_gather() {
  poll_until(longest_poll_pause, [this] { return transport_->test_all_gather(); });
}

bool Communicator::any_rank_has(std::uint64_t is_finalizing) const {
  return std::ranges::find(headers_, is_finalizing, &Header::is_finalizing) != headers_.end();
}

std::vector<Range> Communicator::all_gather_ranges(Range own) {
  if (!transport_) return {own};
  start_headers({.numbers = own});
  wait_for_all_gather();
  if (any_rank_has(1)) throw Interrupted();
  std::vector<Range> all(size());
  std::ranges::transform(headers_, all.begin(), &Header::numbers);
  return all;
}

std::vector<std::string> Communicator::all_gather_bytes(std::string own) {
  std::size_t longest = 0;
  for (const Header& header : headers_) longest = std::max(longest, header.numbers.end);
  own.resize(longest);
  std::string all(longest * size(), '\0');
  transport_->start_all_gather(std::as_bytes(std::span(own)), std::as_writable_bytes(std::span(all)));
  wait_for_all_gather();
  std::vector<std::string> texts(size());
  for (std::size_t rank = 0; rank < size(); ++rank)
    texts[rank] = all.substr(rank * longest, headers_[rank].numbers.end);
  return texts;
}

std::vector<std::string> Communicator::all_gather(const std::string& own) {
  if (!transport_) return {own};
  all_gather_ranges({0, own.size()});
  return all_gather_bytes(own);
}

std::string Communicator::broadcast(std::string text) {
  text.resize(all_gather_ranges({0, text.size()}).front().end);
  if (transport_) transport_->broadcast(std::as_writable_bytes(std::span(text)));
  return text;
}

std::size_t Communicator::all_reduce_min(std::size_t own) {
  return std::ranges::min(all_gather_ranges({0, own}), {}, &Range::end).end;
}

std::size_t Communicator::all_reduce_max(std::size_t own) {
  return std::ranges::max(all_gather_ranges({0, own}), {}, &Range::end).end;
}

void Communicator::all_reduce_sum(std::span<std::uint64_t> counts) {
  barrier();
  if (transport_) transport_->all_reduce_sum(counts);
}

void Communicator::all_reduce_or(std::span<std::byte> bytes) {
  barrier();
  if (transport_) transport_->all_reduce_or(bytes);
}

std::optional<std::vector<std::string>> Communicator::finalize(const std::string& result,
                                                               std::optional<double> timeout,
                                                               const std::function<bool()>& gives_up) {
  if (!transport_) return std::vector{result};
  const Stopwatch watch;
  bool has_cancelled = !timeout;
  // Ranks that were still at work learn of the end from this barrier, and join the next one.
  do {
    start_headers({.is_finalizing = 1, .numbers = {0, result.size()}});
    bool is_complete = false;
    poll_until(longest_poll_pause, [&] {
      if (!has_cancelled && !is_cancelled_ && watch.seconds() > seconds_before_cancel) {
        transport_->send_cancel();
        has_cancelled = true;
      }
      is_complete = transport_->test_all_gather();
      return is_complete || (timeout && watch.seconds() > *timeout) || (gives_up && gives_up());
    });
    if (!is_complete) return std::nullopt;
  } while (any_rank_has(0));
  return all_gather_bytes(result);
}

}  // namespace sinoflow::inline runtime
