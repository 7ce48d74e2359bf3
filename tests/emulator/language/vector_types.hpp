// They are aligned as on a card, so that UBSan shows the misaligned access on which a card would fault.
#pragma once

#include <cstddef>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
#define SINOFLOW_VECTOR_TYPES(name, T)                                  \
  struct name##1 {                                                      \
    T x;                                                                \
  };                                                                    \
  struct alignas(2 * sizeof(T)) name##2 {                               \
    T x, y;                                                             \
  };                                                                    \
  struct name##3 {                                                      \
    T x, y, z;                                                          \
  };                                                                    \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 {          \
    T x, y, z, w;                                                       \
  };                                                                    \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
// NOLINTEND(bugprone-macro-parentheses)

SINOFLOW_VECTOR_TYPES(char, signed char)
SINOFLOW_VECTOR_TYPES(uchar, unsigned char)
SINOFLOW_VECTOR_TYPES(short, short)
SINOFLOW_VECTOR_TYPES(ushort, unsigned short)
SINOFLOW_VECTOR_TYPES(int, int)
SINOFLOW_VECTOR_TYPES(uint, unsigned)
SINOFLOW_VECTOR_TYPES(long, long)
SINOFLOW_VECTOR_TYPES(ulong, unsigned long)
SINOFLOW_VECTOR_TYPES(longlong, long long)
SINOFLOW_VECTOR_TYPES(ulonglong, unsigned long long)
SINOFLOW_VECTOR_TYPES(float, float)
SINOFLOW_VECTOR_TYPES(double, double)
#undef SINOFLOW_VECTOR_TYPES

struct dim3 {
  unsigned x, y, z;

  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
      : x(width), y(height), z(depth) {}
};
