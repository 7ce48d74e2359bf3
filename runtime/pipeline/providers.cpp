#include "runtime/pipeline/providers.hpp"

#include <fmt/format.h>

#include "runtime/pipeline/declared.hpp"

namespace sinoflow {
namespace {

class ProviderFinder {
 public:
  ProviderFinder(Pipeline& pipeline, Step& step, const Parameters& parameters, const Registry& registry)
      : pipeline_(pipeline), step_(step), parameters_(parameters), registry_(registry) {}

  void see_to(const std::string& parameter, const Provider& provider) {
    const std::string& flag = provider.switched_on_by;
    if (flag.empty() ? value_of(parameter).is_null() : value_of(flag).boolean()) {
      if (!flag.empty()) warn_if_set(parameter, fmt::format("'{}' is true", flag));
      add(parameter, provider);
      return;
    }
    for (const std::string& passed : provider.passed_on)
      warn_if_set(passed, fmt::format("'{}' is given", parameter));
  }

 private:
  Value value_of(const std::string& parameter) const {
    return given_or_default(step_, parameters_.at(parameter));
  }

  /// Templates write out every default, so only another value shows that somebody meant it.
  void warn_if_set(const std::string& parameter, const std::string& reason) {
    const Value value = value_of(parameter);
    const Value& fallback = parameters_.at(parameter).fallback;
    if (value.is_number() && fallback.is_number() ? value.real() == fallback.real() : value == fallback)
      return;
    pipeline_.warnings.push_back(fmt::format("{}{}: '{}' has no effect, since {}", value.where.prefix(),
                                             step_.name.method, parameter, reason));
  }

  void add(const std::string& parameter, const Provider& provider) {
    const MethodName name{provider.module, provider.method};
    const MethodEntry* entry = registry_.find(name);
    if (entry == nullptr)
      throw std::logic_error(step_.name.method + " needs " + name.method + ", which is not registered");

    // No written id has a point in it.
    Step added{.entry = entry,
               .name = name,
               .id = step_.id + "." + parameter,
               .where = step_.where,
               .implicit = true};
    for (const std::string& passed : provider.passed_on) {
      if (const Argument* given = find_argument(step_, passed)) added.arguments.push_back(*given);
    }
    add_providers(pipeline_, added, Declared(*entry).parameters, registry_);

    Argument linked{parameter, value_of(parameter), Link{pipeline_.steps.size(), provider.side_output}};
    std::erase_if(step_.arguments, [&](const Argument& argument) { return argument.parameter == parameter; });
    step_.arguments.push_back(std::move(linked));
    pipeline_.steps.push_back(std::move(added));
  }

  Pipeline& pipeline_;
  Step& step_;
  const Parameters& parameters_;
  const Registry& registry_;
};

}  // namespace

void add_providers(Pipeline& pipeline, Step& step, const Parameters& parameters, const Registry& registry) {
  ProviderFinder finder(pipeline, step, parameters, registry);
  for (const Parameter& parameter : parameters.all()) {
    if (parameter.provider) finder.see_to(parameter.name, *parameter.provider);
  }
}

}  // namespace sinoflow
