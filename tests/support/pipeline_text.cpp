#include "tests/support/pipeline_text.hpp"

#include "runtime/pipeline/read.hpp"

namespace sinoflow::testing {

std::string step_text(const std::string& name, const std::string& parameters, const std::string& more_keys) {
  const std::size_t dot = name.rfind('.');
  return "- {method: " + name.substr(dot + 1) + ", module_path: " + name.substr(0, dot) + ", parameters: {" +
         parameters + "}" + (more_keys.empty() ? "" : ", " + more_keys) + "}\n";
}

std::string pipeline_text(const std::vector<std::string>& steps) {
  std::string text = step_text("httomo.data.hdf.loaders.standard_tomo");
  for (const std::string& step : steps) text += step;
  return text;
}

Pipeline make_pipeline(const std::vector<std::string>& steps) {
  return parse_pipeline(pipeline_text(steps), "test.yaml", Registry::global());
}

}  // namespace sinoflow::testing
