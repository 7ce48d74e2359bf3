#include <fmt/format.h>

#include "engine/engine.hpp"
#include "runtime/pipeline/declared.hpp"
#include "runtime/pipeline/lookup.hpp"

namespace sinoflow::engine {
namespace {

void complete(loaders::ScanArrays& arrays, const About& about, const std::string& method) {
  const Expects expects = about.on_arrays;
  arrays.are_processed = expects != Expects::darks_and_flats;
  arrays.are_slices = expects == Expects::slices || expects == Expects::any_volume;
  loaders::FrameArray& data = arrays.projections;
  if (expects == Expects::slices) {
    std::swap(data.shape.angles, data.shape.rows);
    std::swap(data.strides[0], data.strides[1]);
  }
  if (!arrays.degrees.empty()) return;
  if (about.is_reconstruction || expects == Expects::known_angles)
    throw Error(method + " needs the angles", "Give 'angles' in degrees, one for each projection.");
  const double step = (expects == Expects::full_turn ? 360 : 180) /
                      static_cast<double>(std::max<std::size_t>(data.shape.angles, 2) - 1);
  for (std::size_t view = 0; view < data.shape.angles; ++view)
    arrays.degrees.push_back(step * static_cast<double>(view));
}

Value step_of(const MethodName& name, Value::Map keys) {
  keys.insert(keys.begin(), {{"method", name.method}, {"module_path", name.module}});
  return keys;
}

}  // namespace

RunResult apply(Request request, const MethodName& name, const Value& parameters, Observer& observer,
                const std::stop_token& stop) {
  const MethodEntry& entry = look_up_method({.name = name}, *request.registry);
  auto& arrays = std::get<loaders::ScanArrays>(request.scan_object);
  complete(arrays, entry.about, name.method);
  // Starting threads would take longer than such a method on so few values.
  constexpr std::size_t few_values = 1U << 20U;
  if (arrays.projections.shape.voxels() < few_values &&
      dynamic_cast<const LineMethod*>(entry.make().get()) != nullptr)
    request.threads = request.threads.value_or(1);
  request.to_memory = !is_exporter(entry);
  if (request.to_memory) request.returns = Request::Returns::only_step;
  request.pipeline_object = Value::List{step_of(loader_name(), {}),
                                        step_of(name, {{"id", name.method}, {"parameters", parameters}})};
  RunResult result = run(request, observer, stop);
  result.side_outputs = Value(result.side_outputs.at_or_null(name.method));
  return result;
}

}  // namespace sinoflow::engine
