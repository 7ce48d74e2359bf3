#include "python/bindings/python_method.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "python/bindings/arrays.hpp"
#include "runtime/core/mapping.hpp"

namespace sinoflow::python {
namespace {

/// What the interpreter and the libraries allocate in a call, besides arrays.
constexpr Bytes beside_arrays = 4_MiB;

/// All that planning needs is here, so only a run takes the GIL.
struct Declaration {
  SharedObject method;
  SharedObject job;
  std::stop_source stop;
  /// Each has a name, a kind and a default, and may have choices.
  Value::List parameters;
  std::optional<Pattern> pattern;
  std::size_t halo = 0;
  double scratch = 0;
  DType dtype = DType::f32;
};

class PythonMethod : public BlockMethod {
 public:
  explicit PythonMethod(std::shared_ptr<const Declaration> declared) : declared_(std::move(declared)) {}

  void declare(Parameters& parameters) override {
    // No entry moves once a parameter refers to it.
    given_.reserve(declared_->parameters.size());
    for (const Value& declared : declared_->parameters) {
      Value& given =
          given_.emplace_back(Value::Entry{declared.at("name").text(), declared.at("default")}).value;
      Parameter& parameter = add_typed(parameters, declared);
      parameter.fallback = given;
      parameter.choices = declared.at("choices").list();
      parameter.store = [&given, takes = parameter.store](const Value& value) {
        const bool is_taken = takes(value);
        if (is_taken) given = value;
        return is_taken;
      };
      if (declared.at("is_required").boolean()) parameter.required(given);
      parameter.referable();
    }
  }

  Needs plan(const Volume& input) override {
    input_ = input.as(DType::f32);
    return {.output = input.as(declared_->dtype),
            .pattern = declared_->pattern,
            .halo = {declared_->halo, declared_->halo},
            .effect = is_in_place() ? Effect::transforms_in_place : Effect::transforms,
            .slab = declared_->halo > 0 ? slices_in_call() : 0};
  }

  /// Nothing touches those tables: NumPy allocates in their stead.
  Footprint footprint(std::size_t /*batch*/) const override {
    return {.tables = round_up(array_bytes() + array_bytes() / 16 + beside_arrays, cache_line)};
  }

  void start(Arena& /*tables*/, Context& /*context*/) override {
    const nb::gil_scoped_acquire gil;
    caller_ = share(nb::handle(declared_->method.get())
                        .attr("start")(nb::handle(declared_->job.get()), from_value(given_), block_bytes(),
                                       array_bytes()));
  }

  void run(const ConstBlock& input, const Block& output, Context& context) override {
    for (std::size_t first = output.slices.begin; first < output.slices.end; first += slices_in_call()) {
      const Range slices = output.slices.piece(first, slices_in_call());
      // A loop of one task runs on this thread, and ends the run if that was asked for.
      context.for_each(1, [&](std::size_t /*task*/, Worker& /*worker*/) {
        call(input.part(slices.widened(declared_->halo, input.slices.end).overlap(input.slices)),
             output.part(slices), context);
      });
    }
  }

 private:
  /// The engine's own types check the values, and say what they take.
  Parameter& add_typed(Parameters& parameters, const Value& declared) {
    const std::string& name = declared.at("name").text();
    const std::string& kind = declared.at("kind").text();
    const auto add = [&]<class T>(const T& /*example*/) -> Parameter& {
      const auto members = std::make_shared<std::pair<T, std::optional<T>>>();
      members_.push_back(members);
      return declared.at("takes_none").boolean() ? parameters.add(name, members->second, {})
                                                 : parameters.add(name, members->first, {});
    };
    if (kind == "bool") return add(false);
    if (kind == "int") return add(0);
    if (kind == "float") return add(0.0);
    if (kind == "str") return add(std::string());
    if (kind == "floats") return add(std::vector<double>());
    if (kind != "ints")
      return parameters.add_custom(name, "any value", {}, {}, [](const Value&) { return true; });
    // The engine's lists of integers have no negative ones.
    Parameter& parameter = add(std::vector<double>());
    parameter.type.replace(parameter.type.find("numbers"), std::strlen("numbers"), "integers");
    parameter.store = [takes = parameter.store](const Value& value) {
      return takes(value) && (value.is_null() || std::ranges::all_of(value.list(), [](const Value& item) {
                                return item.real() == std::floor(item.real());
                              }));
    };
    return parameter;
  }

  bool is_in_place() const { return declared_->halo == 0 && declared_->dtype == DType::f32; }

  /// It never follows the budget, so that even a function that looks at its whole block gives one answer.
  std::size_t slices_in_call() const { return std::bit_ceil(4 * declared_->halo); }

  Bytes block_bytes() const {
    const auto bytes = [&](Pattern pattern) {
      return std::min(slices_in_call() + 2 * declared_->halo, input_.shape.slices(pattern)) *
             input_.slice_bytes(pattern);
    };
    return declared_->pattern ? bytes(*declared_->pattern)
                              : std::max(bytes(Pattern::projection), bytes(Pattern::sinogram));
  }

  /// With a little more than was declared, for the likes of a mean line.
  Bytes array_bytes() const {
    return static_cast<Bytes>((declared_->scratch + 0.125) * static_cast<double>(block_bytes())) + 16_KiB;
  }

  void call(const ConstBlock& input, const Block& output, const Context& context) const {
    Block shown = output;
    if (!is_in_place()) {
      shown = {const_cast<std::byte*>(input.data),
               input.dtype,
               input.pattern,
               input.slices,
               input.lines,
               input.columns,
               input.slice_stride};
    } else if (input.data != output.data) {
      // That input may be the user's own array, which the function must not change.
      std::memcpy(output.data, input.data, input.slice(input.slices.begin).size());
    }
    const nb::gil_scoped_acquire gil;
    const auto array_of = [&](const Block& block, bool is_writable) {
      using Kept = std::pair<std::shared_ptr<const void>, SharedObject>;
      return as_array(block, is_writable,
                      std::make_shared<const Kept>(keep_mapped(block.data), declared_->job));
    };
    nb::object outcome;
    try {
      outcome = nb::handle(caller_.get())(array_of(shown, is_in_place()), array_of(output, true),
                                          output.pattern == Pattern::projection ? 0 : 1,
                                          output.slices.begin - input.slices.begin);
    } catch (const nb::python_error& error) {
      // Ctrl-C is sent to this thread, and may arrive just outside the function.
      if (!error.matches(PyExc_KeyboardInterrupt)) throw;
      throw Interrupted();
    }
    if (outcome.is_none()) return;
    const std::string kind = to_text(outcome[0]);
    if (kind == "warning") return context.warn(to_text(outcome[1]));
    if (std::stop_source stop = declared_->stop; kind == "interrupt" && stop.stop_possible()) {
      stop.request_stop();
      throw Interrupted();
    }
    throw Error(to_text(outcome[1]));
  }

  std::shared_ptr<const Declaration> declared_;
  std::vector<std::shared_ptr<void>> members_;
  Value::Map given_;
  Volume input_;
  SharedObject caller_;
};

}  // namespace

void register_methods(nb::handle methods, nb::handle job, const std::stop_source& stop, Registry& registry) {
  for (const nb::handle method : methods) {
    const Value facts = to_value(method.attr("declaration"));
    const MethodName name{facts.at("module").text(), facts.at("name").text()};
    if (registry.find(name) != nullptr)
      throw Error(fmt::format("{}.{} is one of sinoflow's methods", name.module, name.method),
                  "Give yours another name.");

    Declaration declared{.method = share(method),
                         .job = share(job),
                         .stop = stop,
                         .parameters = facts.at("parameters").list(),
                         .halo = static_cast<std::size_t>(facts.at("halo").integer()),
                         .scratch = facts.at("scratch").real()};
    for (const Pattern pattern : {Pattern::projection, Pattern::sinogram}) {
      if (facts.at("pattern").is_word(name_of(pattern))) declared.pattern = pattern;
    }
    for (const DType dtype : {DType::u8, DType::u16, DType::u32}) {
      if (facts.at("dtype").is_word(name_of(dtype))) declared.dtype = dtype;
    }
    const auto shared = std::make_shared<const Declaration>(std::move(declared));
    registry.add(
        {.about = {.names = {name}, .summary = facts.at("summary").text(), .tables_label = "scratch"},
         .make = [shared] { return std::make_unique<PythonMethod>(shared); },
         .fingerprint =
             [shared] {
               const nb::gil_scoped_acquire gil;
               return to_text(nb::handle(shared->method.get()).attr("fingerprint")());
             }});
  }
}

}  // namespace sinoflow::python
