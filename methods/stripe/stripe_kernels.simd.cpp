#include "methods/stripe/stripe_kernels.hpp"

#include "methods/median/evaluate.hpp"
#include "methods/median/order_keys.hpp"
#include "methods/stripe/sliding_network.hpp"

namespace sinoflow {
namespace SINOFLOW_ISA {
namespace {

constexpr std::size_t width = lanes<float>;

// In the sliding medians, the lanes are neighbouring ranks.

[[gnu::always_inline]] inline Ints load_ranks(const SlidingTask& task, std::size_t column, std::size_t rank) {
  constexpr std::size_t lookahead = 64;
  __builtin_prefetch(task.columns[column] + minimum(rank + lookahead, task.angles));
  return to_keys(load(task.columns[column] + rank));
}

inline void store_ranks(const SlidingTask& task, std::size_t column, std::size_t rank, Ints medians) {
  store(task.medians + column * task.column_stride + rank, from_keys(medians));
}

template <std::size_t size>
[[gnu::flatten, gnu::noinline]] void slide_compiled(const SlidingTask& shared_task) {
  const SlidingTask task = shared_task;  // A copy, which the stores cannot alias.
  for (std::size_t rank = 0; rank < task.angles; rank += width) {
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
  const std::size_t last_rank = (task.angles - 1) / width * width;
  for (std::size_t first = 0; first < task.angles; first += depth * width) {
    const auto rank = [&](std::size_t i) { return minimum(first + i * width, last_rank); };
    for (std::size_t column = 0; column < network.input_count; ++column) {
      for (std::size_t i = 0; i < depth; ++i) slots[column][i] = load_ranks(task, column, rank(i));
    }
    for (std::size_t index = 0; index < network.exchange_count; ++index) {
      const Exchange step = network.exchanges[index];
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
  const auto measure = [&](auto load_line) {
    return roughness_of(task.line_count, load_line, [](Floats values) { return magnitude(values); });
  };
  std::size_t x = 0;
  for (; x + width <= task.columns; x += width) {
    const std::size_t ahead = minimum(x + 4 * width, task.columns);
    for (const float* line : task.lines) __builtin_prefetch(line + ahead);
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

void divide(float* values, std::size_t count, float divisor) {
  for (std::size_t index = 0; index < count; index += width)
    store(values + index, load(values + index) / divisor);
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
}  // namespace SINOFLOW_ISA

template <>
const StripeKernels& kernels_for<StripeKernels, Isa::SINOFLOW_ISA>() {
  using namespace SINOFLOW_ISA;
  static constexpr StripeKernels table{sliding_median, roughness, sum, divide, find_disorder};
  return table;
}

}  // namespace sinoflow
