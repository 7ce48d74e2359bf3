#include "loaders/nexus/units.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string>

#include "loaders/frames/angles.hpp"
#include "runtime/core/plain_text.hpp"

namespace sinoflow::loaders {
namespace {

/// In lower case and the singular, as one word.
std::string plain_spelling(std::string_view unit) {
  std::string name = lowered(unit);
  std::erase_if(name, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
  if (name.size() > 1 && name.ends_with('s')) name.pop_back();
  return name;
}

std::optional<double> scale_among(std::span<const Unit> known, std::string_view name) {
  const auto found = std::ranges::find(known, name, &Unit::name);
  return found == known.end() ? std::nullopt : std::optional(found->scale);
}

}  // namespace

std::optional<double> micrometres_in(std::string_view unit) {
  constexpr auto irregular = std::to_array<Unit>({{"micron", 1},
                                                  {"\xB5m", 1},  // In Latin-1.
                                                  {"cm", 1e4},
                                                  {"centimeter", 1e4},
                                                  {"centimetre", 1e4},
                                                  {"angstrom", 1e-4},
                                                  {"a", 1e-4},
                                                  {"\u00C5", 1e-4},
                                                  {"\u212B", 1e-4}});
  const std::string name = plain_spelling(unit);
  if (const std::optional<double> scale = scale_among(irregular, name)) return scale;
  // With the plural's s taken off, milliseconds would pass for metres.
  if (lowered(unit) == "ms") return std::nullopt;
  return scale_of_unit(name, {{"m", 1e6}, {"meter", 1e6}, {"metre", 1e6}});
}

std::optional<double> kiloelectronvolts_in(std::string_view unit) {
  constexpr double in_joule = 1 / 1.602176634e-16;
  constexpr auto known = std::to_array<Unit>({{"kev", 1},
                                              {"kiloelectronvolt", 1},
                                              {"ev", 1e-3},
                                              {"electronvolt", 1e-3},
                                              {"j", in_joule},
                                              {"joule", in_joule}});
  // Only its case tells it from the meV of neutrons.
  return unit == "MeV" ? 1e3 : scale_among(known, plain_spelling(unit));
}

}  // namespace sinoflow::loaders
