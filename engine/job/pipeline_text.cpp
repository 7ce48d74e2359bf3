#include "engine/job/pipeline_text.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>

#include "engine/job/built_in_pipelines.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/json.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/pipeline/yaml.hpp"

namespace sinoflow::engine {
namespace {

bool is_json_text(const Request& request) {
  const std::string& word = request.pipeline.native();
  const std::size_t first = word.find_first_not_of(" \t\r\n");
  return request.pipeline_is_json && first != std::string::npos && (word[first] == '[' || word[first] == '{');
}

std::string hint_for_unreadable(const std::filesystem::path& file) {
  const std::vector<std::string> names = built_in_pipeline_names();
  const std::string meant = nearest(file.stem().native(), names);
  if (!meant.empty() && !file.has_parent_path())
    return fmt::format("Did you mean the built-in pipeline '{}'?", meant);
  return fmt::format("Name a YAML or JSON file, or one of {}; and check the order of the arguments.",
                     listed(names, "and"));
}

std::string pipeline_file_contents(const std::filesystem::path& file) {
  // One byte more than is allowed shows that the file is too large. Its size is not asked: it may be a pipe.
  std::string text(max_yaml_bytes + 1, '\0');
  errno = 0;
  std::ifstream stream(file, std::ios::binary);
  stream.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!stream.is_open() || stream.bad()) {
    const std::string cause = std::generic_category().message(errno);
    throw Error(fmt::format("cannot read the pipeline {}: {}", file.string(), cause),
                hint_for_unreadable(file));
  }
  return text.substr(0, static_cast<std::size_t>(stream.gcount()));
}

}  // namespace

PipelineText pipeline_text(const Request& request) {
  using Origin = PipelineText::Origin;
  const std::filesystem::path& word = request.pipeline;
  if (request.pipeline_object) return {Origin::argument, "pipeline.json", to_json(*request.pipeline_object)};
  if (is_json_text(request)) return {Origin::argument, "pipeline.json", word.native() + "\n"};
  std::error_code ignored;
  // A folder of results may well have the pipeline's name.
  if (!std::filesystem::exists(word, ignored) || std::filesystem::is_directory(word, ignored)) {
    if (const BuiltInPipeline* const pipeline = find_built_in_pipeline(word.native()))
      return {Origin::built_in, word.native() + ".yaml", std::string(pipeline->text)};
  }
  return {Origin::file, word,
          request.pipeline_contents ? *request.pipeline_contents : pipeline_file_contents(word)};
}

}  // namespace sinoflow::engine
