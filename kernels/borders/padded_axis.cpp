#include "kernels/borders/padded_axis.hpp"

#include <algorithm>

#include "runtime/method/parameters.hpp"

namespace sinoflow {

void declare_pad_method(Parameters& parameters, Extension& extension) {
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

}  // namespace sinoflow
