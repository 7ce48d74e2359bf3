#pragma once

#include "runtime/core/geometry.hpp"
#include "runtime/method/context.hpp"

namespace sinoflow::methods {

/// One parallel loop over `slices`, in each of which `length` lines or columns are cut into pieces.
inline void for_each_piece(const Context& context, Range slices, std::size_t length, std::size_t piece_size,
                           FunctionRef<void(std::size_t slice, Range piece, Worker& worker)> task) {
  const std::size_t pieces = divide_up(length, piece_size);
  context.for_each(slices.size() * pieces, [&](std::size_t index, Worker& worker) {
    task(slices.begin + index / pieces, Range{0, length}.piece(index % pieces * piece_size, piece_size),
         worker);
  });
}

/// One parallel loop over the `lines` of each of `slices`. A task may span several short slices.
inline void for_each_line(const Context& context, Range slices, std::size_t lines, std::size_t per_task,
                          FunctionRef<void(std::size_t slice, std::size_t line)> action) {
  for_each_piece(context, {0, 1}, slices.size() * lines, per_task, [&](std::size_t, Range piece, Worker&) {
    for (std::size_t at = piece.begin; at < piece.end; ++at) action(slices.begin + at / lines, at % lines);
  });
}

}  // namespace sinoflow::methods
