// sinoflow._core. Users see only what the package makes of it; _core.pyi has its types.

#include "cli/program.hpp"
#include "cli/reference/catalogue.hpp"
#include "engine/engine.hpp"
#include "formats/images/png_encoder.hpp"
#include "python/bindings/array_allowance.hpp"
#include "python/bindings/arrays.hpp"
#include "python/bindings/python_method.hpp"
#include "python/bindings/task.hpp"
#include "runtime/core/version.hpp"
#include "runtime/host/sizes.hpp"
#include "runtime/pipeline/declared.hpp"

namespace sinoflow::python {
namespace {

nb::tuple shape_and_type(const Volume& volume) {
  return nb::make_tuple(nb::make_tuple(volume.shape.angles, volume.shape.rows, volume.shape.columns),
                        from_text(std::string(name_of(volume.dtype))));
}

void bind_opened_scan(nb::module_& module) {
  using engine::OpenedScan;
  nb::class_<OpenedScan>(module, "OpenedScan")
      .def(
          "__init__",
          [](OpenedScan* self, nb::handle scan, nb::handle loader) {
            const loaders::ScanInput input = to_scan(scan);
            const Value parameters = to_value(loader);
            without_gil([&] { new (self) OpenedScan(input, parameters); });
          },
          nb::keep_alive<1, 2>())
      .def("description", [](const OpenedScan& scan) { return from_value(scan.description()); })
      .def("shape_and_type", [](const OpenedScan& scan) { return shape_and_type(scan.volume()); })
      .def("radians",
           [](const OpenedScan& scan) {
             return from_value(Value::List(scan.volume().angles.begin(), scan.volume().angles.end()));
           })
      .def("slice",
           [](const OpenedScan& scan, int axis, std::size_t index) {
             return as_array(without_gil(
                 [&] { return scan.slice(axis == 0 ? Pattern::projection : Pattern::sinogram, index); }));
           })
      .def("thinned_sinogram", [](const OpenedScan& scan, std::size_t row, std::size_t most_views) {
        return as_array(without_gil([&] { return scan.thinned_sinogram(row, most_views); }));
      });
}

void bind_saved_volume(nb::module_& module) {
  using engine::SavedVolume;
  nb::class_<SavedVolume>(module, "SavedVolume")
      .def("__init__",
           [](SavedVolume* self, nb::handle path) {
             const std::string name = to_text(path);
             without_gil([&] { new (self) SavedVolume(name); });
           })
      .def("shape_and_type", [](const SavedVolume& saved) { return shape_and_type(saved.volume()); })
      .def("read", [](const SavedVolume& saved, std::size_t start, std::size_t stop) {
        return as_array(without_gil([&] { return saved.read({start, stop}); }));
      });
}

/// Of a small float32 array of (1, height, width) in C order.
nb::bytes picture_of(nb::handle array) {
  const loaders::FrameArray values = to_frames(array);
  const Image image{values.first, DType::f32, values.shape.rows, values.shape.columns};
  std::vector<float> samples(most_contrast_samples);
  std::vector<std::uint8_t> grey(values.shape.voxels());
  stretch_to_grey(image, percentile_contrast(image, samples), grey);
  std::vector<std::byte> file;
  encode_png({reinterpret_cast<const std::byte*>(grey.data()), DType::u8, image.height, image.width},
             [&](std::span<const std::byte> bytes) { file.insert(file.end(), bytes.begin(), bytes.end()); });
  return nb::bytes(file.data(), file.size());
}

Value declaration_of(const MethodEntry& entry) {
  const About& about = entry.about;
  Value::List names;
  for (const MethodName& name : about.names) names.emplace_back(Value::List{name.module, name.method});
  Value::Map parameters;
  const Declared declared(entry);
  for (const Parameter& parameter : declared.parameters.all()) {
    if (parameter.use != Parameter::Use::refused)
      parameters.push_back({parameter.name, cli::parameter_schema(parameter)});
  }
  Value::Map side_outputs;
  for (const SideOutput& output : about.side_outputs) side_outputs.push_back({output.name, output.example});
  return Value::Map{{"names", names},
                    {"summary", about.summary},
                    {"parameters", parameters},
                    {"answers", only_observes(entry) ? side_outputs : Value::Map{}},
                    {"works_by_line", dynamic_cast<const LineMethod*>(declared.method.get()) != nullptr},
                    {"writes_files", is_exporter(entry)},
                    {"reconstructs", about.is_reconstruction},
                    {"needs_angles", about.is_reconstruction || about.on_arrays == Expects::known_angles},
                    {"takes_references", about.on_arrays == Expects::darks_and_flats},
                    {"takes_slices", about.on_arrays == Expects::slices}};
}

nb::object declarations() {
  Value::List all;
  for (const MethodEntry& entry : Registry::global().entries()) all.push_back(declaration_of(entry));
  return from_value(all);
}

/// It keeps the GIL: `batch` forks, and a child could never take it from a thread that it has not.
int run_command(nb::handle words, nb::handle launcher, nb::handle load_plugins) {
  std::vector<std::string> texts;
  for (const nb::handle word : words) texts.push_back(to_text(word));
  std::vector<const char*> pointers;
  for (const std::string& text : texts) pointers.push_back(text.c_str());

  cli::PythonHost host{.load_plugins = [&](const std::vector<std::filesystem::path>& files) {
    nb::list paths;
    for (const std::filesystem::path& file : files) paths.append(from_text(file));
    const nb::object loaded = load_plugins(paths);
    if (nb::isinstance<nb::str>(loaded)) throw Error(to_text(loaded));
    register_methods(loaded, nb::none(), std::stop_source(std::nostopstate), Registry::global());
  }};
  for (const nb::handle word : launcher) host.launcher.push_back(to_text(word));
  return cli::run_program(static_cast<int>(pointers.size()), pointers.data(), host);
}

void bind_all(nb::module_& module) {
  // Users' globals may well hold a scan until the end.
  nb::set_leak_warnings(false);
  module.attr("version") = from_text(std::string(version()));
  bind_error(module);
  bind_opened_scan(module);
  bind_saved_volume(module);
  bind_task(module);
  bind_array_allowance(module);
  module.def("picture_of", picture_of);
  module.def("declarations", declarations);
  module.def("run_command", run_command);
  module.def("format_size", [](Bytes size) { return from_text(format_size(size)); });
  module.def(
      "to_yaml", [](nb::handle value) { return from_text(to_value(value).to_yaml()); }, nb::arg().none());
}

}  // namespace
}  // namespace sinoflow::python

NB_MODULE(_core, module) { sinoflow::python::bind_all(module); }
