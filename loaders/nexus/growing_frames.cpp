#include "loaders/nexus/growing_frames.hpp"

#include <algorithm>
#include <cmath>

namespace sinoflow::loaders {
namespace {

std::vector<double> numbers_so_far(const Hierarchy& file, const std::string& path) {
  std::vector<double> numbers = file.open(path)->numbers();
  numbers.erase(std::ranges::find_if(numbers, [](double number) { return std::isnan(number); }),
                numbers.end());
  return numbers;
}

/// A writer may give the dataset its whole length at the start.
bool has_chunks(const FrameStack& stack, std::size_t frame) {
  try {
    stack.select(std::span(&frame, 1), {{0, stack.shape().rows}, {0, stack.shape().columns}});
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::vector<Key> keys_so_far(const Hierarchy& file, const ScanPaths& paths, const FrameStack& stack) {
  std::vector<double> keys =
      paths.keys ? numbers_so_far(file, *paths.keys) : std::vector<double>(stack.shape().angles);
  Range unknown{0, std::min(stack.shape().angles, keys.size())};
  if (paths.angles) unknown.end = std::min(unknown.end, numbers_so_far(file, *paths.angles).size());
  while (!unknown.empty()) {
    const std::size_t middle = unknown.begin + unknown.size() / 2;
    unknown = has_chunks(stack, middle) ? Range{middle + 1, unknown.end} : Range{unknown.begin, middle};
  }
  keys.resize(unknown.begin);
  return keys_from(keys, paths.keys.value_or(""));
}

}  // namespace sinoflow::loaders
