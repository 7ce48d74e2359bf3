#include "runtime/pipeline/references.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/core/wording.hpp"
#include "runtime/pipeline/declared.hpp"

namespace sinoflow::inline runtime {
namespace {

constexpr std::string_view reference_opening = "${{";
constexpr std::string_view reference_middle = ".side_outputs.";
constexpr std::string_view reference_closing = "}}";

std::optional<Reference> parse_reference(std::string_view text) {
  if (!text.starts_with(reference_opening) || !text.ends_with(reference_closing)) return std::nullopt;
  text = text.substr(reference_opening.size(),
                     text.size() - reference_opening.size() - reference_closing.size());
  const std::size_t joint = text.find(reference_middle);
  if (joint == std::string_view::npos) return std::nullopt;
  Reference reference{std::string(text.substr(0, joint)),
                      std::string(text.substr(joint + reference_middle.size()))};
  if (!is_identifier(reference.step) || !is_identifier(reference.name)) return std::nullopt;
  return reference;
}

/// Judged by the side output's example, since the value itself comes only in the run.
bool fits(const Parameter& parameter, const Step& publisher, const std::string& side_output) {
  const std::vector<SideOutput>& declared = publisher.entry->about.side_outputs;
  try {
    parameter.assign(std::ranges::find(declared, side_output, &SideOutput::name)->example);
    return true;
  } catch (const ParameterError&) {
    return false;
  }
}

std::string offer(const Parameter& parameter, std::span<const Step> earlier, const std::string& otherwise) {
  const std::vector<std::string> fitting = fitting_references(parameter, earlier);
  return fitting.empty() ? otherwise : fmt::format("Did you mean {}?", listed(fitting, "or"));
}

std::string how_to_publish(const Step& step, const std::string& name) {
  const std::vector<std::string> own_names = side_output_names(*step.entry);
  if (own_names.empty()) return step.name.method + " has no side outputs.";
  const bool is_own = std::find(own_names.begin(), own_names.end(), name) != own_names.end();
  return fmt::format("Add 'side_outputs: {{{}: {}}}' to the step {}.", is_own ? name : own_names.front(),
                     name, step.where.in_words());
}

ParameterError broken(const Parameter& parameter, const Reference& reference, std::span<const Step> earlier,
                      std::span<const WrittenStep> later) {
  if (const auto step = std::ranges::find(earlier, reference.step, &Step::id); step != earlier.end()) {
    return {
        parameter.name,
        fmt::format("refers to '{}', which the step '{}' does not publish", reference.name, reference.step),
        offer(parameter, earlier, how_to_publish(*step, reference.name))};
  }
  if (const auto step = std::ranges::find(later, reference.step, &WrittenStep::id); step != later.end()) {
    return {parameter.name,
            fmt::format("refers to the step '{}' {}, which has not run by then", reference.step,
                        step->where.in_words()),
            "A reference can only name an earlier step. Change the order."};
  }
  return {parameter.name, fmt::format("refers to the step '{}', but no step has that id", reference.step),
          offer(parameter, earlier,
                fmt::format("Give the step that computes the value 'id: {}', or write the value.",
                            reference.step))};
}

}  // namespace

std::string to_text(const Reference& reference) {
  return fmt::format("{}{}{}{}{}", reference_opening, reference.step, reference_middle, reference.name,
                     reference_closing);
}

bool resembles_reference(const Value& value) {
  if (value.kind() != Value::Kind::text) return false;
  return value.text().find(reference_opening) != std::string::npos ||
         value.text().find(reference_middle) != std::string::npos;
}

std::optional<Link> find_link(const Reference& reference, std::span<const Step> earlier) {
  for (std::size_t index = 0; index < earlier.size(); ++index) {
    if (earlier[index].id != reference.step) continue;
    for (const auto& [own_name, published_name] : earlier[index].published) {
      if (published_name == reference.name) return Link{index, own_name};
    }
  }
  return std::nullopt;
}

Link resolve_reference(const Parameter& parameter, const Value& value, std::span<const Step> earlier,
                       std::span<const WrittenStep> later) {
  if (!parameter.takes_references) {
    throw ParameterError(parameter.name, "cannot be a reference, since it is needed before the run",
                         parameter.instead_of_reference.empty()
                             ? fmt::format("Write the value: {}.", parameter.allowed())
                             : parameter.instead_of_reference);
  }
  const std::optional<Reference> reference = parse_reference(value.text());
  if (!reference) {
    throw ParameterError(parameter.name,
                         fmt::format("is {}, which is not a proper reference", value.to_yaml()),
                         "The whole value must be ${{ID.side_outputs.NAME}}, with no spaces or arithmetic.");
  }
  const std::optional<Link> link = find_link(*reference, earlier);
  if (!link) throw broken(parameter, *reference, earlier, later);
  if (!fits(parameter, earlier[link->step], link->side_output)) {
    throw ParameterError(parameter.name,
                         fmt::format("must be {}, which the side output '{}' of {} is not",
                                     parameter.allowed(), link->side_output, earlier[link->step].name.method),
                         offer(parameter, earlier, "Refer to another side output, or write the value."));
  }
  return *link;
}

std::vector<std::string> fitting_references(const Parameter& parameter, std::span<const Step> earlier) {
  std::vector<std::string> fitting;
  for (const Step& step : earlier) {
    for (const auto& [own_name, published_name] : step.published) {
      if (fits(parameter, step, own_name)) fitting.push_back(to_text({step.id, published_name}));
    }
  }
  return fitting;
}

void add_providers(Pipeline& pipeline, Step& step, const Parameters& parameters, const Registry& registry) {
  const auto value_of = [&](const std::string& name) { return given_or_default(step, parameters.at(name)); };
  // Templates write out every default, so only another value shows that somebody meant it.
  const auto warn_if_set = [&](const std::string& name, const std::string& reason) {
    if (value_of(name) == parameters.at(name).fallback) return;
    pipeline.warnings.push_back(fmt::format("{}{}: '{}' has no effect, since {}",
                                            value_of(name).where.prefix(), step.name.method, name, reason));
  };
  for (const Parameter& parameter : parameters.all()) {
    if (!parameter.provider) continue;
    const Provider& provider = *parameter.provider;
    const std::string& flag = provider.switched_on_by;
    if (flag.empty() ? !value_of(parameter.name).is_null() : !value_of(flag).boolean()) {
      for (const std::string& passed : provider.passed_on)
        warn_if_set(passed, fmt::format("'{}' is given", parameter.name));
      continue;
    }
    if (!flag.empty()) warn_if_set(parameter.name, fmt::format("'{}' is true", flag));

    const MethodName name{provider.module, provider.method};
    // No written id has a point in it.
    Step added{.entry = registry.find(name),
               .name = name,
               .id = step.id + "." + parameter.name,
               .where = step.where,
               .implicit = true};
    if (added.entry == nullptr)
      throw std::logic_error(step.name.method + " needs " + name.method + ", which is not registered");
    for (const std::string& passed : provider.passed_on) {
      if (const Argument* given = find_argument(step, passed)) added.arguments.push_back(*given);
    }
    add_providers(pipeline, added, Declared(*added.entry).parameters, registry);

    Argument linked{parameter.name, value_of(parameter.name),
                    Link{pipeline.steps.size(), provider.side_output}};
    std::erase_if(step.arguments, [&](const Argument& old) { return old.parameter == parameter.name; });
    step.arguments.push_back(std::move(linked));
    pipeline.steps.push_back(std::move(added));
  }
}

}  // namespace sinoflow::inline runtime
