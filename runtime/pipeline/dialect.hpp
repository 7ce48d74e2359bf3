#pragma once

#include <any>
#include <span>
#include <vector>

#include "runtime/pipeline/pipeline.hpp"
#include "runtime/pipeline/written_step.hpp"
#include "runtime/pipeline/yaml.hpp"

namespace sinoflow::inline runtime {

/// What a caller adds to the language of pipeline files. The default adds nothing.
class Dialect {
 public:
  /// The steps that stand for a written one. None of them can refer to another.
  struct Expansion {
    std::vector<WrittenStep> steps;
    /// Each gets a copy, as `Step::annotation`.
    std::any annotation;
  };

  virtual ~Dialect() = default;

  virtual std::span<const YamlTag> tags() const { return {}; }

  /// For each step after the loader, before its parameters are checked. Throws Error.
  virtual Expansion expand(const WrittenStep& written, const MethodEntry& /*entry*/, bool /*is_json*/,
                           const Pipeline& /*before*/) const {
    return {{written}};
  }
};

}  // namespace sinoflow::inline runtime
