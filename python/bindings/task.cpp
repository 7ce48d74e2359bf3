#include "python/bindings/task.hpp"

#include <nanobind/stl/optional.h>

#include <mutex>
#include <sstream>

#include "cli/flags/flags.hpp"
#include "engine/engine.hpp"
#include "engine/report/plan_report.hpp"
#include "python/bindings/arrays.hpp"
#include "python/bindings/python_method.hpp"

namespace sinoflow::python {
namespace {

/// Keeps what the engine tells, until the watching thread asks.
class Inbox : public engine::Observer {
 public:
  void say(const std::string& line) override {
    const std::scoped_lock lock(mutex_);
    if (!line.starts_with(' ')) last_line_ = line;
  }
  void warn(const std::string& message) override {
    const std::scoped_lock lock(mutex_);
    warnings_.emplace_back(message);
  }
  void progress(const engine::Progress& progress) override {
    const std::scoped_lock lock(mutex_);
    progress_ = progress;
  }

  Value take_warnings() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(warnings_, {});
  }

  Value state(std::size_t bar_width) {
    const std::scoped_lock lock(mutex_);
    Value::Map state{{"title", last_line_}};
    if (progress_.total == 0) return state;
    state.insert(state.end(), {{"done", progress_.done},
                               {"total", progress_.total},
                               {"line", progress_.as_line()},
                               {"bar", progress_.as_bar(bar_width)}});
    return state;
  }

 private:
  std::mutex mutex_;
  std::string last_line_;
  Value::List warnings_;
  engine::Progress progress_;
};

Value texts_of(const std::vector<std::filesystem::path>& paths) {
  Value::List texts;
  for (const std::filesystem::path& path : paths) texts.emplace_back(path.native());
  return texts;
}

class Task {
 public:
  /// `job` is a `Job` of _job.py.
  explicit Task(nb::handle job) : job_(nb::borrow(job)) {
    std::vector<std::string> flags;
    for (const nb::handle flag : job.attr("flags")) flags.push_back(to_text(flag));
    const cli::Invocation parsed = cli::parse_job_flags(std::move(flags));
    request_ = parsed.job;
    ranks_ = parsed.processes;
    volumes_ = parsed.volumes;
    batch_ = parsed.batch;
    request_.monitor_stream = &timings_;

    loaders::ScanInput scan = to_scan(job.attr("scan"));
    if (auto* const arrays = std::get_if<loaders::ScanArrays>(&scan)) {
      request_.scan_object = std::move(*arrays);
    } else {
      request_.scan = std::get<std::filesystem::path>(scan);
    }
    take_pipeline(job.attr("pipeline"));
    const auto methods = nb::cast<nb::list>(job.attr("methods"));
    if (methods.empty()) return;
    request_.registry = &registry_.emplace(Registry::global());
    register_methods(methods, job, stop_, *registry_);
  }

  void stop() { stop_.request_stop(); }
  Inbox& inbox() { return inbox_; }

  nb::object plan() {
    return from_value(without_gil([&]() -> Value {
      const auto [job, device, plan] = engine::plan(request_, {.ranks = ranks_}, stop_.get_token());
      for (const auto* const warnings : {&device.warnings(), &plan.warnings}) {
        for (const std::string& warning : *warnings) inbox_.warn(warning);
      }
      return Value::List{engine::plan_as_value(plan),
                         device.description(plan) + "\n" + engine::plan_as_text(plan)};
    }));
  }

  nb::object centre(nb::handle sheet) {
    const engine::LookOptions look{.output = sheet.is_none() ? "" : to_text(sheet),
                                   .draws_sheet = !sheet.is_none()};
    const engine::AxisFinding finding =
        without_gil([&] { return engine::centre(request_, look, inbox_, stop_.get_token()); });
    for (const std::string& warning : finding.warnings) inbox_.warn(warning);
    return from_value(engine::finding_as_value(finding));
  }

  nb::object reconstruct(std::optional<std::int64_t> start, std::optional<std::int64_t> stop) {
    const auto rows = start || stop ? std::optional(engine::RowSelection{start, stop}) : std::nullopt;
    return as_array(
        without_gil([&] { return engine::reconstruct(request_, rows, inbox_, stop_.get_token()); }));
  }

  nb::object run(nb::handle out_dir) {
    request_.out_dir = to_text(out_dir);
    return files_of(without_gil([&] { return engine::run(request_, inbox_, stop_.get_token()); }));
  }

  /// Gives what it has written.
  nb::object write_volumes(nb::handle volumes, nb::handle output, bool joins) {
    for (const nb::handle volume : volumes) volumes_.volumes.emplace_back(to_text(volume));
    volumes_.output = to_text(output);
    return from_value(without_gil([&] {
      if (!joins) return texts_of(engine::export_volumes(volumes_, request_, inbox_, stop_.get_token()));
      engine::stitch(volumes_, request_, inbox_, stop_.get_token());
      return texts_of({volumes_.output});
    }));
  }

  /// Gives the path of its table.
  nb::object batch(nb::handle scans, nb::handle out_dir) {
    for (const nb::handle scan : scans) batch_.scans.emplace_back(to_text(scan));
    request_.out_dir = to_text(out_dir);
    return from_value(without_gil(
        [&] { return engine::batch(batch_, request_, inbox_, stop_.get_token()).table.native(); }));
  }

  /// Gives the files, the array or the side outputs, whichever the method makes.
  nb::object apply(nb::handle module, nb::handle method, nb::handle parameters, nb::handle out_dir) {
    const MethodName name{to_text(module), to_text(method)};
    const Value values = to_value(parameters);
    if (!out_dir.is_none()) request_.out_dir = to_text(out_dir);
    const engine::RunResult result =
        without_gil([&] { return engine::apply(request_, name, values, inbox_, stop_.get_token()); });
    if (!result.folder.empty()) return files_of(result);
    return result.volumes.empty() ? from_value(result.side_outputs) : as_array(result.volumes.front());
  }

 private:
  void take_pipeline(nb::handle pipeline) {
    if (nb::isinstance<nb::str>(pipeline)) {
      request_.pipeline = to_text(pipeline);
      return;
    }
    Value::List steps;
    for (const nb::handle step : pipeline) steps.push_back(to_value(step[1], {to_text(step[0])}));
    request_.pipeline_object = std::move(steps);
  }

  nb::object files_of(const engine::RunResult& result) const {
    return from_value(Value::List{result.folder.native(),
                                  result.volume_file ? Value(*result.volume_file) : Value(), timings_.str(),
                                  texts_of(result.parts)});
  }

  /// It has the scan's arrays.
  nb::object job_;
  std::stop_source stop_;
  std::optional<Registry> registry_;
  engine::Request request_;
  std::size_t ranks_ = 1;
  engine::ExportOptions volumes_;
  engine::BatchOptions batch_;
  std::ostringstream timings_;
  Inbox inbox_;
};

}  // namespace

void bind_task(nb::module_& module) {
  nb::class_<Task>(module, "Task")
      .def(nb::init<nb::handle>())
      .def("stop", &Task::stop)
      .def("take_warnings", [](Task& task) { return from_value(task.inbox().take_warnings()); })
      .def("state",
           [](Task& task, std::size_t bar_width) { return from_value(task.inbox().state(bar_width)); })
      .def("plan", &Task::plan)
      .def("centre", &Task::centre, nb::arg().none())
      .def("reconstruct", &Task::reconstruct, nb::arg().none(), nb::arg().none())
      .def("run", &Task::run)
      .def("write_volumes", &Task::write_volumes)
      .def("batch", &Task::batch)
      .def("apply", &Task::apply, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace sinoflow::python
