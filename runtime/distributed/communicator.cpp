#include "runtime/distributed/communicator.hpp"

#include <algorithm>

#include "runtime/core/error.hpp"
#include "runtime/core/stopwatch.hpp"
#include "runtime/core/ticker.hpp"
#include "runtime/distributed/polling.hpp"

namespace sinoflow {
namespace {

constexpr std::chrono::milliseconds longest_pause_at_meeting(1);
constexpr std::chrono::milliseconds between_lookouts(50);
/// Most faults strike all ranks at once, and then none has to call to all the others.
constexpr double seconds_before_alarm = 0.1;

}  // namespace

Communicator::Communicator(std::unique_ptr<Transport> transport)
    : greetings_(transport ? transport->size() : 1), transport_(std::move(transport)) {
  if (!transport_) return;
  lookout_ = start_ticker(between_lookouts, [this] {
    if (transport_->hears_alarm()) is_cancelled_ = true;
  });
}

void Communicator::start_meeting(const Greeting& greeting) {
  own_ = greeting;
  transport_->start_gathering(std::as_bytes(std::span(&own_, 1)),
                              std::as_writable_bytes(std::span(greetings_)));
}

void Communicator::wait_for_gathering() {
  poll_until(longest_pause_at_meeting, [this] { return transport_->has_gathered(); });
}

bool Communicator::anyone_has(std::uint64_t is_parting) const {
  return std::ranges::find(greetings_, is_parting, &Greeting::is_parting) != greetings_.end();
}

std::vector<Range> Communicator::all_gather(Range own) {
  if (!transport_) return {own};
  start_meeting({.numbers = own});
  wait_for_gathering();
  if (anyone_has(1)) throw Interrupted();
  std::vector<Range> all(size());
  std::ranges::transform(greetings_, all.begin(), &Greeting::numbers);
  return all;
}

std::vector<std::string> Communicator::gather_texts(std::string own) {
  std::size_t longest = 0;
  for (const Greeting& greeting : greetings_) longest = std::max(longest, greeting.numbers.end);
  own.resize(longest);
  std::string all(longest * size(), '\0');
  transport_->start_gathering(std::as_bytes(std::span(own)), std::as_writable_bytes(std::span(all)));
  wait_for_gathering();
  std::vector<std::string> texts(size());
  for (std::size_t rank = 0; rank < size(); ++rank)
    texts[rank] = all.substr(rank * longest, greetings_[rank].numbers.end);
  return texts;
}

std::vector<std::string> Communicator::gather(const std::string& own) {
  if (!transport_) return {own};
  all_gather({0, own.size()});
  return gather_texts(own);
}

std::string Communicator::broadcast(std::string text) {
  text.resize(all_gather({0, text.size()}).front().end);
  if (transport_) transport_->broadcast(std::as_writable_bytes(std::span(text)));
  return text;
}

std::size_t Communicator::all_reduce_min(std::size_t own) {
  return std::ranges::min(all_gather({0, own}), {}, &Range::end).end;
}

std::size_t Communicator::all_reduce_max(std::size_t own) {
  return std::ranges::max(all_gather({0, own}), {}, &Range::end).end;
}

void Communicator::all_reduce_sum(std::span<std::uint64_t> counts) {
  barrier();
  if (transport_) transport_->all_reduce_sum(counts);
}

void Communicator::all_reduce_or(std::span<std::byte> bytes) {
  barrier();
  if (transport_) transport_->all_reduce_or(bytes);
}

std::optional<std::vector<std::string>> Communicator::part(const std::string& words,
                                                           std::optional<double> patience,
                                                           const std::function<bool()>& gives_up) {
  if (!transport_) return std::vector{words};
  const Stopwatch watch;
  bool is_known = !patience;
  // A meeting at which some were still at work has told them. They come to the next.
  do {
    start_meeting({.is_parting = 1, .numbers = {0, words.size()}});
    bool has_met = false;
    poll_until(longest_pause_at_meeting, [&] {
      if (!is_known && !is_cancelled_ && watch.seconds() > seconds_before_alarm) {
        transport_->raise_alarm();
        is_known = true;
      }
      has_met = transport_->has_gathered();
      return has_met || (patience && watch.seconds() > *patience) || (gives_up && gives_up());
    });
    if (!has_met) return std::nullopt;
  } while (anyone_has(0));
  return gather_texts(words);
}

}  // namespace sinoflow
