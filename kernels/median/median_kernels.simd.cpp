// The lanes of a vector are neighbouring columns, each with a window of its own.
#include "kernels/median/median_kernels.hpp"

#include <type_traits>

#include "kernels/median/evaluate.hpp"
#include "kernels/median/replacer.hpp"
#include "kernels/median/side_five.hpp"
#include "kernels/median/side_three.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

template <class T>
void store_as(T* to, Vector<T> values) {
  store(to, values);
}

inline void store_as(float* to, Shorts values) {
#if defined(__AVX512F__)  // g++ 12 widens in quarters if left to itself.
  const auto whole = reinterpret_cast<__m512i>(values);
  const auto first = reinterpret_cast<Ints>(_mm512_cvtepu16_epi32(_mm512_castsi512_si256(whole)));
  const auto second = reinterpret_cast<Ints>(_mm512_cvtepu16_epi32(_mm512_extracti64x4_epi64(whole, 1)));
  store(to, __builtin_convertvector(first, Floats));
  store(to + lanes<float>, __builtin_convertvector(second, Floats));
#else
  using Wide = Vector<std::int32_t, lanes<std::uint16_t>>;
  const Wide wide = __builtin_convertvector(values, Wide);
  const auto floats = __builtin_convertvector(wide, Vector<float, lanes<std::uint16_t>>);
  __builtin_memcpy(to, &floats, sizeof floats);
#endif
}

// Windows of side 3

template <class V, std::size_t... lane>
V with_first_repeated(V values, std::index_sequence<lane...> /*lanes*/) {
  return __builtin_shufflevector(values, values, (lane == 0 ? 0 : lane - 1)...);
}

template <class V, std::size_t... lane>
V with_last_repeated(V values, std::index_sequence<lane...> /*lanes*/) {
  return __builtin_shufflevector(values, values, (lane + 1 == sizeof...(lane) ? lane : lane + 1)...);
}

/// Visits a line of at least one vector. The last vector overlaps the one before it.
template <class T>
class Cursor {
 public:
  explicit Cursor(std::size_t columns) : last_(columns - lanes<T>) {}

  std::size_t column() const { return column_; }

  bool advance() {
    if (column_ == last_) return false;
    column_ = minimum(column_ + lanes<T>, last_);
    return true;
  }

  Vector<T> values(const void* line) const { return load(static_cast<const T*>(line) + column_); }

  /// The keys of the left neighbours, of the values themselves and of the right neighbours.
  [[gnu::always_inline]] void load_three(const void* line, KeysOf<T>* keys) const {
    constexpr auto each_lane = std::make_index_sequence<lanes<T>>();
    const T* const at = static_cast<const T*>(line) + column_;
    __builtin_prefetch(at + minimum(lookahead, last_ - column_));
    keys[1] = to_keys(load(at));
    keys[0] = column_ == 0 ? with_first_repeated(keys[1], each_lane) : to_keys(load(at - 1));
    keys[2] = column_ == last_ ? with_last_repeated(keys[1], each_lane) : to_keys(load(at + 1));
  }

 private:
  static constexpr std::size_t lookahead = 512 / sizeof(T);

  std::size_t column_ = 0;
  std::size_t last_;
};

template <class In, class Out>
void filter_square(const void* const* lines, void* output, std::size_t columns, Replacement replacement) {
  using Keys = KeysOf<In>;
  const Replacer<In> replacer(replacement);
  const void* const inputs[3] = {lines[0], lines[1], lines[2]};
  Cursor<In> cursor(columns);
  do {
    SortedTriple<Keys> triples[3];
    for (std::size_t line = 0; line < 3; ++line) {
      Keys keys[3];
      cursor.load_three(inputs[line], keys);
      triples[line] = sort_three(keys[0], keys[1], keys[2]);
    }
    const Keys median = median_of_nine(triples[0], triples[1], triples[2]);
    store_as(static_cast<Out*>(output) + cursor.column(),
             replacer.choose(cursor.values(inputs[1]), from_keys(median)));
  } while (cursor.advance());
}

template <class T>
[[gnu::always_inline]] inline void sort_group(const Cursor<T>& cursor, const void* const* lines,
                                              KeysOf<T>* sorted) {
  KeysOf<T> keys[9];
#pragma GCC unroll 3
  for (std::size_t slice = 0; slice < 3; ++slice) cursor.load_three(lines[slice], keys + 3 * slice);
  evaluate<sorting_network<9>>([&](std::size_t index) { return keys[index]; },
                               [&](std::size_t rank, KeysOf<T> key) { sorted[rank] = key; });
}

template <class T>
[[gnu::flatten]] void filter_cube(const CubeTask& task) {
  const Replacer<T> replacer(task.replacement);
  Cursor<T> cursor(task.columns);
  do {
    KeysOf<T> groups[9 * (CubeTask::most_lines + 2)];
    sort_group(cursor, task.inputs[0], groups);
    sort_group(cursor, task.inputs[1], groups + 9);
#pragma GCC unroll 4
    for (std::size_t pair = 0; pair < CubeTask::most_lines; pair += 2) {
      if (pair >= task.line_count) break;
      sort_group(cursor, task.inputs[pair + 2], groups + 9 * (pair + 2));
      sort_group(cursor, task.inputs[pair + 3], groups + 9 * (pair + 3));
      evaluate<two_cube_medians>([&](std::size_t index) { return groups[9 * pair + index]; },
                                 [&](std::size_t which, KeysOf<T> median) {
                                   const std::size_t line = pair + which;
                                   if (line >= task.line_count) return;
                                   const Vector<T> value = cursor.values(task.inputs[line + 1][1]);
                                   store(static_cast<T*>(task.outputs[line]) + cursor.column(),
                                         replacer.choose(value, from_keys(median)));
                                 });
    }
  } while (cursor.advance());
}

// Windows of any shape

/// What the lanes from `column` on see at `offset`, near an end of the line. Lanes past its end hold 0.
template <class T, class Task>
[[gnu::noinline]] Vector<T> load_neighbours(const void* line, std::size_t column, std::ptrdiff_t offset,
                                            const Task& task) {
  const auto* const from = static_cast<const T*>(line);
  const auto present = static_cast<std::ptrdiff_t>(minimum(lanes<T>, task.columns - column));
  const std::ptrdiff_t first = static_cast<std::ptrdiff_t>(column) + offset;
  const auto clip = [&](std::ptrdiff_t lane) { return minimum(maximum<std::ptrdiff_t>(lane, 0), present); };
  const std::ptrdiff_t inside_begin = clip(-first);
  const std::ptrdiff_t inside_end = clip(static_cast<std::ptrdiff_t>(task.columns) - first);
  if (inside_end - inside_begin == lanes<T>) return load(from + first);

  T values[lanes<T>]{};
  const auto extend = [&](std::ptrdiff_t lane) {
    values[lane] = from[neighbour(column + lane, offset, task.columns, task.border)];
  };
  for (std::ptrdiff_t lane = 0; lane < inside_begin; ++lane) extend(lane);
  for (std::ptrdiff_t lane = inside_begin; lane < inside_end; ++lane) values[lane] = from[first + lane];
  for (std::ptrdiff_t lane = inside_end; lane < present; ++lane) extend(lane);
  return load(values);
}

template <class Keys>
Keys count_above(const Keys* keys, std::size_t count, Keys pivot) {
  Keys counts[4]{};  // Several, so that no addition waits for the last.
  std::size_t index = 0;
  for (; index + 4 <= count; index += 4) {
    for (std::size_t i = 0; i < 4; ++i) counts[i] = keys[index + i] > pivot ? counts[i] + 1 : counts[i];
  }
  for (; index < count; ++index) counts[0] = keys[index] > pivot ? counts[0] + 1 : counts[0];
  return counts[0] + counts[1] + counts[2] + counts[3];
}

template <const auto& network, class Keys>
[[gnu::noinline, gnu::flatten]] void run_network(const Keys* first, const Keys* second, Keys* outputs) {
  constexpr std::size_t half = network.input_count / 2;
  evaluate<network>([&](std::size_t index) { return index < half ? first[index] : second[index - half]; },
                    [&](std::size_t rank, Keys key) { outputs[rank] = key; });
}

/// The median of keys from `low` to `high`. Each pass halves that range by counting, until the median is the
/// first or the last key in it. Where `matters(low, high)` no longer holds, any key of the range will do.
template <class Keys>
Keys median_within(const Keys* keys, std::size_t count, Keys low, Keys high, const auto& matters) {
  using Key = std::remove_reference_t<decltype(Keys{}[0])>;
  const auto above_median = static_cast<Key>(count - 1 - count / 2);
  Keys from_low = Keys{} + static_cast<Key>(count);
  Keys above_high{};
  for (;;) {
    const auto is_open = (low < high) & matters(low, high);
    if (!any(is_open)) return low;
    if (!any(is_open & (from_low - 1 != above_median) & (above_high != above_median))) break;
    const Keys pivot = (low & high) + ((low ^ high) >> 1);
    const Keys above = count_above(keys, count, pivot);
    const auto is_higher = above > above_median;
    // Adds 1 only where that cannot overflow.
    low = is_higher ? pivot - reinterpret_cast<Keys>(is_higher) : low;
    from_low = is_higher ? above : from_low;
    high = is_higher ? high : pivot;
    above_high = is_higher ? above_high : above;
  }
  Keys first = high;
  Keys last = low;
  for (std::size_t index = 0; index < count; ++index) {
    first = minimum(first, keys[index] < low ? high : keys[index]);
    last = maximum(last, keys[index] > high ? low : keys[index]);
  }
  return above_high == above_median ? last : first;
}

/// A dezinger usually needs no median: it stops once none that is left would replace the value.
template <class T>
Vector<T> filter_vector(const WindowTask& task, std::size_t column, const Replacer<T>& replacer) {
  using Keys = KeysOf<T>;
  const Vector<T> value = load_neighbours<T>(task.centre, column, 0, task);
  Keys* const keys = static_cast<Keys*>(task.scratch);
  Keys low = to_keys(value);
  Keys high = low;
  std::size_t count = 0;
  const auto add = [&](Vector<T> neighbours) {
    const Keys key = to_keys(neighbours);
    low = minimum(low, key);
    high = maximum(high, key);
    keys[count++] = key;
  };
  for (std::size_t index = 0; index < task.line_count; ++index) {
    const WindowLine line = task.lines[index];
    const std::ptrdiff_t first = static_cast<std::ptrdiff_t>(column) + line.first;
    if (first >= 0 && first + line.count - 1 + lanes<T> <= task.columns) {
      const T* const values = static_cast<const T*>(line.values) + first;
      for (std::size_t step = 0; step < line.count; ++step) add(load(values + step));
    } else {
      const std::ptrdiff_t end = line.first + static_cast<std::ptrdiff_t>(line.count);
      for (std::ptrdiff_t offset = line.first; offset < end; ++offset) {
        add(load_neighbours<T>(line.values, column, offset, task));
      }
    }
  }

  const auto matters = [&](Keys from, Keys to) {
    return ~(replacer.keeps(value, from_keys(from)) & replacer.keeps(value, from_keys(to)));
  };
  Keys median;
  if (count == group_of_five && any(matters(low, high))) {
    run_network<median_of_group>(keys, keys + group_of_five / 2, &median);
  } else {
    median = median_within(keys, count, low, high, matters);
  }
  return replacer.choose(value, from_keys(median));
}

template <class In, class Out>
void filter_window(const WindowTask& task) {
  const Replacer<In> replacer(task.replacement);
  Out* const output = static_cast<Out*>(task.output);
  if (task.columns < lanes<In>) {
    Out results[lanes<In>];
    store_as(results, filter_vector(task, 0, replacer));
    __builtin_memcpy(output, results, task.columns * sizeof(Out));
    return;
  }
  Cursor<In> cursor(task.columns);
  do {
    store_as(output + cursor.column(), filter_vector(task, cursor.column(), replacer));
  } while (cursor.advance());
}

// Cubes of side 5

/// Each group is sorted once for five windows, and each pair merged once for four.
template <class T>
void filter_wide_cube(const WideCubeTask& task) {
  KeysOf<T> groups[6][group_of_five];
  KeysOf<T> pairs[2][2 * group_of_five];
  KeysOf<T> candidates[candidates_of_five];
  Cursor<T> cursor(task.columns);
  const auto sort = [&](std::size_t line) {
    const std::size_t column = cursor.column();
    const bool is_inside = column >= 2 && column + lanes<T> + 2 <= task.columns;
    KeysOf<T>* const keys = groups[line % 6];
    for (std::size_t slice = 0; slice < 5; ++slice) {
      const auto* const values = static_cast<const T*>(task.inputs[line][slice]);
      for (std::ptrdiff_t offset = -2; offset <= 2; ++offset) {
        keys[5 * slice + 2 + offset] = to_keys(is_inside ? load(values + column + offset)
                                                         : load_neighbours<T>(values, column, offset, task));
      }
    }
    run_network<sorting_network<group_of_five>>(keys, keys + group_of_five / 2, keys);
  };
  // With the next line, which it sorts first.
  const auto merge = [&](std::size_t line) {
    sort(line + 1);
    run_network<pair_of_groups>(groups[line % 6], groups[(line + 1) % 6], pairs[line / 2 % 2]);
  };
  do {
    const auto put = [&](std::size_t line, std::size_t fifth) {
      store(static_cast<T*>(task.outputs[line]) + cursor.column(),
            from_keys(median_of_candidates(candidates, groups[fifth % 6])));
    };
    sort(0);
    sort(1);
    merge(1);
    sort(3);
    for (std::size_t line = 0; line < task.line_count; line += 2) {
      merge(line + 3);
      run_network<middle_of_pairs>(pairs[0], pairs[1], candidates);
      put(line, line);
      if (line + 1 == task.line_count) break;
      sort(line + 5);
      put(line + 1, line + 5);
    }
  } while (cursor.advance());
}

}  // namespace

using std::uint16_t;
static_assert(lanes<uint16_t> <= MedianKernels::least_columns);

template <>
constinit const MedianKernels Target::table<MedianKernels>{
    {filter_window<uint16_t, uint16_t>, filter_square<uint16_t, uint16_t>, filter_cube<uint16_t>,
     filter_wide_cube<uint16_t>},
    {filter_window<uint16_t, float>, filter_square<uint16_t, float>, nullptr, nullptr},
    {filter_window<float, float>, filter_square<float, float>, filter_cube<float>, filter_wide_cube<float>},
    vector_bytes};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
