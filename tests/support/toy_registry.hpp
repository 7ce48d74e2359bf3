// Methods that only declare parameters, and steps that name them, for the tests of pipeline files.
#pragma once

#include <gmock/gmock.h>

#include "runtime/method/exporter.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::testing::pipeline_files {

struct Plain : Method {
  Needs plan(const Volume& input) override { return {.output = input}; }
};

struct Blur : Plain {
  std::size_t size = 3;
  std::vector<double> weights{1, 2};

  void declare(Parameters& parameters) override {
    parameters.add("size", size, "The width.").in("pixels").at_least(1);
    parameters.add("weights", weights, "The weights.");
    parameters.add_without_effect("ncore", "Threads are set elsewhere.");
    parameters.refuse("bits", "Use rescale.");
  }
  void check() const override {
    if (size % 2 == 0) throw ParameterError("size", "must be odd");
  }
};

struct Recon : Plain {
  std::optional<double> center;
  std::string algorithm;

  void declare(Parameters& parameters) override {
    parameters.add("center", center, "The axis.").referable(Reference{"centering", "centre_of_rotation"});
    parameters.add("algorithm", algorithm, "The algorithm.").one_of({"fast", "slow"}).required("fast");
  }
};

struct Rescale : Plain {
  std::optional<std::vector<double>> range;

  void declare(Parameters& parameters) override {
    parameters.add("range", range, "The range.")
        .referable(Reference{"statistics", "glob_stats"})
        .computed_when_null({"lib.all", "stats", "glob_stats"});
  }
};

struct Images : Exporter {
  Needs plan(const Volume& input) override { return {.output = input}; }
  Export describe() const override { return {}; }
  void lay_out(const Draft& /*draft*/) const override {}
  void visit_files(const std::filesystem::path& /*root*/, Range /*slices*/,
                   PathVisitor /*visit*/) const override {}
  std::unique_ptr<Sink> open(const Draft& /*draft*/, MemoryBudget& /*budget*/,
                             Workers& /*workers*/) const override {
    return nullptr;
  }
};

template <class T>
std::unique_ptr<Method> make() {
  return std::make_unique<T>();
}

inline const Registry& registry() {
  static const Registry methods = [] {
    Registry all;
    all.add({{.names = {{"lib.all", "blur"}, {"old.filters", "blur"}}, .summary = "Blur."}, make<Blur>});
    all.add(
        {{.names = {{"lib.all", "find"}}, .side_outputs = {{"cor", 1.5}, {"side", "left"}}}, make<Plain>});
    all.add({{.names = {{"lib.all", "recon"}}, .is_reconstruction = true, .file_name_parameter = "algorithm"},
             make<Recon>});
    all.add({{.names = {{"lib.all", "stats"}}, .side_outputs = {{"glob_stats", Value::List{0, 1}}}},
             make<Plain>});
    all.add({{.names = {{"lib.all", "rescale"}}}, make<Rescale>});
    all.add({{.names = {{"lib.all", "images"}}}, make<Images>});
    return all;
  }();
  return methods;
}

inline const std::string loader = "- {method: standard_tomo, module_path: httomo.data.hdf.loaders}\n";

/// One line. What `rest` holds starts at column 4, where messages will point.
inline std::string step(const std::string& method, const std::string& rest = {}) {
  return "- {" + (rest.empty() ? rest : rest + ", ") + "method: " + method + ", module_path: lib.all}\n";
}

inline const std::string blur = step("blur");
inline const std::string centering =
    step("find", "id: centering, side_outputs: {cor: centre_of_rotation, side: side}");
inline const std::string recon = step("recon", "parameters: {algorithm: fast}");

inline std::string recon_at(const std::string& center) {
  return step("recon", "parameters: {center: " + center + ", algorithm: fast}");
}

inline std::string recon_at_text(const std::string& center) { return recon_at("'" + center + "'"); }

inline std::string blur_with(const std::string& parameters) {
  return step("blur", "parameters: {" + parameters + "}");
}

inline auto says(const std::string& start, const std::string& hint) {
  return ::testing::AllOf(::testing::StartsWith(start), ::testing::HasSubstr(hint));
}

}  // namespace sinoflow::testing::pipeline_files
