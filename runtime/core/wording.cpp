#include "runtime/core/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace sinoflow::inline runtime {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  std::vector<std::size_t> distances(to.size() + 1);
  std::iota(distances.begin(), distances.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = distances[0]++;
    for (std::size_t index = 1; index <= to.size(); ++index) {
      const std::size_t replaced = diagonal + (lower(letter) == lower(to[index - 1]) ? 0 : 1);
      diagonal = std::exchange(distances[index],
                               std::min({replaced, distances[index] + 1, distances[index - 1] + 1}));
    }
  }
  return distances.back();
}

}  // namespace

std::string listed(const std::vector<std::string>& items, std::string_view conjunction) {
  std::string text;
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (index > 0) text += index + 1 < items.size() ? ", " : fmt::format(" {} ", conjunction);
    text += items[index];
  }
  return text;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string nearest(std::string_view word, const std::vector<std::string>& candidates) {
  std::string best;
  std::size_t least = std::max<std::size_t>(2, word.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    const std::size_t distance = edit_distance(word, candidate);
    if (distance < least && distance < candidate.size()) {
      least = distance;
      best = candidate;
    }
  }
  return best;
}

std::string suggestion(std::string_view word, const std::vector<std::string>& candidates) {
  if (candidates.empty()) return "There are none.";
  // Without it, YAML takes a key and its value for one word.
  if (const std::size_t colon = word.find(':');
      colon != std::string_view::npos && std::ranges::count(candidates, word.substr(0, colon)) > 0)
    return "Put a space after the ':'.";
  const std::string best = nearest(word, candidates);
  return best.empty() ? fmt::format("Use {}.", listed(candidates, "or"))
                      : fmt::format("Did you mean '{}'?", best);
}

}  // namespace sinoflow::inline runtime
