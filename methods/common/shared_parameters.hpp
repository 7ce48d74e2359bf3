#pragma once

#include <algorithm>

#include "kernels/borders/border.hpp"
#include "runtime/method/parameters.hpp"

namespace sinoflow::methods {

/// What every method of TomoPy accepts.
inline void declare_tomopy_threads(Parameters& parameters) {
  parameters.add_without_effect("ncore", "--threads sets the number of threads.");
  parameters.add_without_effect("nchunk", "The planner sizes the blocks.");
}

/// What HTTomo's runner hands to the methods of httomolibgpu.
inline void declare_gpu_runner(Parameters& parameters) {
  parameters.add_without_effect("gpu_id", "The runtime chooses the device.");
  parameters.add_without_effect("calc_peak_gpu_mem", "The planner works out the memory.");
}

/// For a method that both offer under one name, with different parameters.
enum class Package : std::uint8_t { httomolibgpu, tomopy };

inline void declare_package_options(Package package, Parameters& parameters) {
  package == Package::tomopy ? declare_tomopy_threads(parameters) : declare_gpu_runner(parameters);
}

/// Adds `pad_method`, which names an extension in NumPy's words.
inline void declare_pad_method(Parameters& parameters, Extension& extension) {
  // In the order of the enumeration.
  const Value::List words{"edge", "symmetric", "reflect", "wrap", "constant"};
  const auto store = [&extension, words](const Value& value) {
    extension = static_cast<Extension>(std::ranges::find(words, value) - words.begin());
    return true;
  };
  parameters
      .add_custom("pad_method", "text", words[static_cast<std::size_t>(extension)],
                  "What the padding holds, as in numpy.pad.", store)
      .one_of(words);
}

}  // namespace sinoflow::methods
