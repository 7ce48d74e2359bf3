#include "runtime/ranks/team.hpp"

#include <algorithm>

#include "runtime/core/error.hpp"
#include "runtime/core/stopwatch.hpp"
#include "runtime/core/ticker.hpp"
#include "runtime/ranks/patient_wait.hpp"

namespace sinoflow {
namespace {

constexpr std::chrono::milliseconds longest_pause_at_meeting(1);
constexpr std::chrono::milliseconds between_lookouts(50);
/// Most faults strike all ranks at once, and then none has to call to all the others.
constexpr double seconds_before_alarm = 0.1;

}  // namespace

Team::Team(std::unique_ptr<Wire> wire) : greetings_(wire ? wire->size() : 1), wire_(std::move(wire)) {
  if (!wire_) return;
  lookout_ = start_ticker(between_lookouts, [this] {
    if (wire_->hears_alarm()) is_called_off_ = true;
  });
}

void Team::start_meeting(const Greeting& greeting) {
  own_ = greeting;
  wire_->start_gathering(std::as_bytes(std::span(&own_, 1)), std::as_writable_bytes(std::span(greetings_)));
}

void Team::wait_for_gathering() {
  wait_patiently(longest_pause_at_meeting, [this] { return wire_->has_gathered(); });
}

bool Team::anyone_has(std::uint64_t is_parting) const {
  return std::ranges::find(greetings_, is_parting, &Greeting::is_parting) != greetings_.end();
}

std::vector<Range> Team::announce(Range own) {
  if (!wire_) return {own};
  start_meeting({.numbers = own});
  wait_for_gathering();
  if (anyone_has(1)) throw Interrupted();
  std::vector<Range> all(size());
  std::ranges::transform(greetings_, all.begin(), &Greeting::numbers);
  return all;
}

std::vector<std::string> Team::gather_texts(std::string own) {
  std::size_t longest = 0;
  for (const Greeting& greeting : greetings_) longest = std::max(longest, greeting.numbers.end);
  own.resize(longest);
  std::string all(longest * size(), '\0');
  wire_->start_gathering(std::as_bytes(std::span(own)), std::as_writable_bytes(std::span(all)));
  wait_for_gathering();
  std::vector<std::string> texts(size());
  for (std::size_t rank = 0; rank < size(); ++rank)
    texts[rank] = all.substr(rank * longest, greetings_[rank].numbers.end);
  return texts;
}

std::vector<std::string> Team::gather(const std::string& own) {
  if (!wire_) return {own};
  announce({0, own.size()});
  return gather_texts(own);
}

std::string Team::from_leader(std::string text) {
  text.resize(announce({0, text.size()}).front().end);
  if (wire_) wire_->broadcast(std::as_writable_bytes(std::span(text)));
  return text;
}

std::size_t Team::least(std::size_t own) { return std::ranges::min(announce({0, own}), {}, &Range::end).end; }

std::size_t Team::most(std::size_t own) { return std::ranges::max(announce({0, own}), {}, &Range::end).end; }

void Team::add_up(std::span<std::uint64_t> counts) {
  meet();
  if (wire_) wire_->add_up(counts);
}

void Team::unite(std::span<std::byte> bytes) {
  meet();
  if (wire_) wire_->unite(bytes);
}

std::optional<std::vector<std::string>> Team::part(const std::string& words, std::optional<double> patience,
                                                   const std::function<bool()>& gives_up) {
  if (!wire_) return std::vector{words};
  const Stopwatch watch;
  bool is_known = !patience;
  // A meeting at which some were still at work has told them. They come to the next.
  do {
    start_meeting({.is_parting = 1, .numbers = {0, words.size()}});
    bool has_met = false;
    wait_patiently(longest_pause_at_meeting, [&] {
      if (!is_known && !is_called_off_ && watch.seconds() > seconds_before_alarm) {
        wire_->raise_alarm();
        is_known = true;
      }
      has_met = wire_->has_gathered();
      return has_met || (patience && watch.seconds() > *patience) || (gives_up && gives_up());
    });
    if (!has_met) return std::nullopt;
  } while (anyone_has(0));
  return gather_texts(words);
}

}  // namespace sinoflow
