#pragma once

#include <filesystem>

#include "engine/report/run_report.hpp"
#include "engine/report/thumbnails.hpp"
#include "engine/report/timeline.hpp"

namespace sinoflow::engine {

/// What a run has gathered. It may be read only once the run's threads have ended.
struct Measurements {
  const RunRecord& record;
  const Thumbnails& thumbnails;
  const Timeline& timeline;
};

struct PageContents {
  const Plan& plan;
  const RunSummary& summary;
  std::string pipeline_text;
  /// Of a run that was stopped: by what, and how to go on.
  std::string stopping_line;
  std::optional<Measurements> measurements;
};

/// Writes report.html, and gives it its name once it is whole. Throws Error.
void write_page(const std::filesystem::path& path, const PageContents& contents);

}  // namespace sinoflow::engine
