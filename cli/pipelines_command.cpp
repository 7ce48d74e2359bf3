#include <fmt/format.h>

#include "cli/commands.hpp"
#include "engine/job/built_in_pipelines.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow {
namespace {

void list_pipelines() {
  for (const BuiltInPipeline& pipeline : built_in_pipelines())
    fmt::print("{:<11}{}\n", pipeline.name, pipeline.purpose());
  fmt::print(
      "\n'sinoflow run SCAN NAME OUT_DIR' runs one, and 'sinoflow pipelines NAME' prints it to edit.\n");
}

}  // namespace

void pipelines_command(const std::string& name) {
  if (name.empty()) return list_pipelines();
  if (const BuiltInPipeline* const pipeline = find_built_in_pipeline(name))
    return fmt::print("{}", pipeline->text);
  throw Error(fmt::format("there is no built-in pipeline '{}'", name),
              suggestion(name, built_in_pipeline_names()));
}

}  // namespace sinoflow
