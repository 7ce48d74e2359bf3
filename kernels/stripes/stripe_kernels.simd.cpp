#include "kernels/stripes/stripe_kernels.hpp"

#include "kernels/median/evaluate.hpp"
#include "kernels/simd/order_keys.hpp"
#include "kernels/sort/sliding_network.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

constexpr std::size_t width = lanes<float>;

// In the sliding medians, the lanes are neighbouring ranks.

constexpr std::size_t lookahead = 4 * width;

[[gnu::always_inline]] inline Ints load_ranks(const SlidingTask& task, std::size_t column, std::size_t rank) {
  __builtin_prefetch(task.columns[column] + minimum(rank + lookahead, task.angles));
  return to_keys(load(task.columns[column] + rank));
}

inline void store_ranks(const SlidingTask& task, std::size_t column, std::size_t rank, Ints medians) {
  float* const to = task.medians + column * task.column_stride;
  __builtin_prefetch(to + minimum(rank + lookahead, task.angles));
  store(to + rank, from_keys(medians));
}

/// Where the last vector starts. It overlaps the one before it, so as to stay in its column.
std::size_t last_rank_of(const SlidingTask& task) { return maximum(task.angles, width) - width; }

template <std::size_t size>
[[gnu::flatten, gnu::noinline]] void slide_compiled(const SlidingTask& shared_task) {
  const SlidingTask task = shared_task;  // A copy, which the stores cannot alias.
  for (std::size_t first = 0; first < task.angles; first += width) {
    const std::size_t rank = minimum(first, last_rank_of(task));
    evaluate<tile_median_network<size>>(
        [&](std::size_t column) { return load_ranks(task, column, rank); },
        [&](std::size_t column, Ints medians) { store_ranks(task, column, rank, medians); });
  }
}

/// An exchange often reads what the last one wrote. Several vectors in a slot fill that wait.
void slide_interpreted(const SlidingTask& shared_task) {
  constexpr std::size_t depth = SlidingTask::slot_bytes / vector_bytes;
  const SlidingTask task = shared_task;
  const SlidingNetwork& network = *task.network;
  auto* const slots = static_cast<Ints(*)[depth]>(task.scratch);
  const std::size_t last_rank = last_rank_of(task);
  for (std::size_t first = 0; first < task.angles; first += depth * width) {
    const auto rank = [&](std::size_t i) { return minimum(first + i * width, last_rank); };
    for (std::size_t column = 0; column < network.input_count; ++column) {
      for (std::size_t i = 0; i < depth; ++i) slots[column][i] = load_ranks(task, column, rank(i));
    }
    for (std::size_t index = 0; index < network.comparator_count; ++index) {
      const Comparator step = network.comparators[index];
      for (std::size_t i = 0; i < depth; ++i) {
        const Ints a = slots[step.a][i];
        const Ints b = slots[step.b][i];
        slots[step.low][i] = minimum(a, b);
        slots[step.high][i] = maximum(a, b);
      }
    }
    for (std::size_t column = 0; column < tile_columns; ++column) {
      const Ints* const medians = slots[network.outputs.slots[column]];
      for (std::size_t i = 0; i < depth; ++i) store_ranks(task, column, rank(i), medians[i]);
    }
  }
}

/// The default sizes are worth straight code, which keeps most values in registers.
void sliding_median(const SlidingTask& task) {
#ifdef __AVX2__
  if (task.size == 11) return slide_compiled<11>(task);
  if (task.size == 21) return slide_compiled<21>(task);
  if (task.size == 61) return slide_compiled<61>(task);
#endif
  slide_interpreted(task);
}

void roughness(const RoughnessTask& task) {
  // The lines are too many for the few sets of the cache that they may fall in, so each is read once.
  const auto measure = [&](auto load_line) {
    Floats samples[roughness_band + roughness_window - 1];
#pragma GCC unroll 32
    for (std::size_t line = 0; line < roughness_band + roughness_window - 1; ++line)
      samples[line] = load_line(line);
    return roughness_of(
        task.line_count, [&](std::size_t line) { return samples[line]; },
        [](Floats values) { return magnitude(values); });
  };
  std::size_t x = 0;
  for (; x + width <= task.columns; x += width) {
    const std::size_t ahead = minimum(x + 4 * tile_columns, task.columns);
    if (x % tile_columns == 0) {
      for (const float* line : task.lines) __builtin_prefetch(line + ahead, 0, 2);
    }
    store(task.sums + x, measure([&](std::size_t line) { return load(task.lines[line] + x); }));
  }
  const std::size_t rest = task.columns - x;
  if (rest == 0) return;
  const auto load_rest = [&](std::size_t line) { return load_first(task.lines[line] + x, rest); };
  store_first(task.sums + x, measure(load_rest), rest);
}

double sum(const float* values, std::size_t count) {
  constexpr std::size_t chains = 4 * lanes<double>;
  double sums[chains]{};
  std::size_t index = 0;
  for (; index + chains <= count; index += chains) {
    for (std::size_t chain = 0; chain < chains; ++chain) sums[chain] += values[index + chain];
  }
  double total = 0;
  for (; index < count; ++index) total += values[index];
  for (const double partial : sums) total += partial;
  return total;
}

template <std::size_t... lane>
Floats shifted_in(Floats before, Floats values, std::index_sequence<lane...> /*lanes*/) {
  return __builtin_shufflevector(before, values, (width - 1 + lane)...);
}

bool divide(float* values, std::size_t count, float divisor) {
  constexpr auto each_lane = std::make_index_sequence<width>();
  for (std::size_t rank = count; rank % width != 0; ++rank) values[rank] = values[count - 1];
  Floats last = broadcast(values[0]);
  Floats last_quotients = last / divisor;
  Ints kept = ~Ints{};
  for (std::size_t rank = 0; rank < count; rank += width) {
    const Floats these = load(values + rank);
    const Floats quotients = these / divisor;
    store(values + rank, quotients);
    const Floats lower = shifted_in(last_quotients, quotients, each_lane);
    kept &= (lower < quotients) | ((lower == quotients) & (shifted_in(last, these, each_lane) == these));
    last = these;
    last_quotients = quotients;
  }
  return !any(~kept);
}

std::size_t find_disorder(const float* values, const std::uint32_t* origins, std::size_t from,
                          std::size_t count) {
  std::size_t rank = from;
  for (; rank + width < count; rank += width) {
    const Floats value = load(values + rank);
    const Floats next = load(values + rank + 1);
    const Ints ordered = load(origins + rank) < load(origins + rank + 1) ? value <= next : value < next;
    if (any(~ordered)) break;
  }
  for (; rank + 1 < count; ++rank) {
    const bool ordered = values[rank] < values[rank + 1] ||
                         (values[rank] == values[rank + 1] && origins[rank] < origins[rank + 1]);
    if (!ordered) return rank;
  }
  return count;
}

}  // namespace

template <>
constinit const StripeKernels Target::table<StripeKernels>{sliding_median, roughness, sum, divide,
                                                           find_disorder};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
