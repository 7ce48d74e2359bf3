// Comparison networks from Batcher's odd-even merge. They are built at compile time or at run time, and have
// no branches, so one network serves scalars, vectors and any machine.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sinoflow::inline kernels {

/// Reads slots `a` and `b`, then writes the smaller value to `low` and the larger to `high`.
struct Comparator {
  std::uint16_t a = 0;
  std::uint16_t b = 0;
  std::uint16_t low = 0;
  std::uint16_t high = 0;
};

/// The slots of up to `width` values.
template <std::size_t width>
struct Wires {
  std::uint16_t slots[width]{};
  std::size_t size = 0;

  constexpr void push(std::size_t slot) { slots[size++] = static_cast<std::uint16_t>(slot); }

  /// Those at `begin`, `begin + step` and so on, before `end`.
  constexpr Wires part(std::size_t begin, std::size_t end, std::size_t step = 1) const {
    Wires result;
    for (std::size_t index = begin; index < end; index += step) result.push(slots[index]);
    return result;
  }

  static constexpr Wires inputs(std::size_t begin, std::size_t end) {
    Wires result;
    for (std::size_t slot = begin; slot < end; ++slot) result.push(slot);
    return result;
  }
};

/// A network whose inputs are its first slots, and which never sorts or puts out more than `width` values.
template <std::size_t width>
class Network {
 public:
  using List = Wires<width>;
  /// Sorting takes fewer than 16 comparators a value up to this width, and the rest is for merges after it.
  static constexpr std::size_t capacity = 24 * width;
  static_assert(width <= 256);

  constexpr explicit Network(std::size_t inputs) : input_count(inputs), slot_count(inputs) {}

  constexpr List sort(const List& values) {
    if (values.size < 2) return values;
    const List first = sort(values.part(0, values.size / 2));
    return merge(first, sort(values.part(values.size / 2, values.size)));
  }

  constexpr List merge(const List& a, const List& b) {
    if (a.size == 0) return b;
    if (b.size == 0) return a;
    List merged;
    if (a.size == 1 && b.size == 1) {
      exchange(a.slots[0], b.slots[0], merged);
      return merged;
    }
    const List even = merge(a.part(0, a.size, 2), b.part(0, b.size, 2));
    const List odd = merge(a.part(1, a.size, 2), b.part(1, b.size, 2));
    merged.push(even.slots[0]);
    std::size_t pair = 0;
    for (; pair < odd.size && pair + 1 < even.size; ++pair) {
      exchange(odd.slots[pair], even.slots[pair + 1], merged);
    }
    if (pair < odd.size) merged.push(odd.slots[pair]);
    if (pair + 1 < even.size) merged.push(even.slots[pair + 1]);
    return merged;
  }

  /// Drops the comparators that `results` do not depend on, and reuses slots, so that all fit in the cache.
  constexpr void finish(const List& results) {
    std::size_t reads[most_slots]{};
    for (std::size_t index = 0; index < results.size; ++index) ++reads[results.slots[index]];
    for (std::size_t index = comparator_count; index-- > 0;) {
      const Comparator step = comparators[index];
      if (reads[step.low] + reads[step.high] == 0) continue;
      ++reads[step.a];
      ++reads[step.b];
    }
    outputs = results;
    reuse_slots(reads);
  }

  Comparator comparators[capacity]{};
  std::size_t comparator_count = 0;
  std::size_t input_count;
  std::size_t slot_count;
  List outputs;

 private:
  static constexpr std::size_t most_slots = 2 * capacity + 2 * width;

  constexpr void exchange(std::uint16_t a, std::uint16_t b, List& results) {
    const auto low = static_cast<std::uint16_t>(slot_count++);
    const auto high = static_cast<std::uint16_t>(slot_count++);
    comparators[comparator_count++] = {a, b, low, high};
    results.push(low);
    results.push(high);
  }

  constexpr void reuse_slots(std::size_t* reads) {
    std::uint16_t moved[most_slots]{};
    for (std::size_t slot = 0; slot < input_count; ++slot) moved[slot] = static_cast<std::uint16_t>(slot);
    Wires<most_slots> vacant;
    slot_count = input_count;
    std::size_t kept = 0;
    for (std::size_t index = 0; index < comparator_count; ++index) {
      const Comparator step = comparators[index];
      if (reads[step.low] + reads[step.high] == 0) continue;
      if (--reads[step.a] == 0) vacant.push(moved[step.a]);
      if (--reads[step.b] == 0) vacant.push(moved[step.b]);
      while (vacant.size < 2) vacant.push(slot_count++);
      moved[step.low] = vacant.slots[--vacant.size];
      moved[step.high] = vacant.slots[--vacant.size];
      if (reads[step.low] == 0) vacant.push(moved[step.low]);
      if (reads[step.high] == 0) vacant.push(moved[step.high]);
      comparators[kept++] = {moved[step.a], moved[step.b], moved[step.low], moved[step.high]};
    }
    comparator_count = kept;
    for (std::size_t index = 0; index < outputs.size; ++index) {
      outputs.slots[index] = moved[outputs.slots[index]];
    }
  }
};

template <std::size_t count>
inline constexpr Network<count> sorting_network = [] {
  Network<count> network(count);
  network.finish(network.sort(Wires<count>::inputs(0, count)));
  return network;
}();

}  // namespace sinoflow::inline kernels
