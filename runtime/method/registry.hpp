#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/method/method.hpp"

namespace sinoflow::inline runtime {

/// How a pipeline names a method.
struct MethodName {
  std::string module;
  std::string method;

  std::string package() const { return module.substr(0, module.find('.')); }
  bool operator==(const MethodName&) const = default;
};

struct SideOutput {
  std::string name;
  /// A value of the kind that it has, to check references with before any is computed.
  Value example;
};

/// When a method's output goes to a file.
enum class Saving : std::uint8_t {
  /// With `save_result`; and with --save-all, unless it has side outputs and so leaves the data alone.
  usual,
  /// With either, since it changes the data besides.
  despite_side_outputs,
  never,
};

/// What a method expects of an array that it is given outside a pipeline.
enum class Expects : std::uint8_t {
  /// Unless their angles are given, they are taken to cover half a turn.
  projections,
  full_turn,
  /// The result would be wrong with angles that are only assumed. That holds for any reconstruction too.
  known_angles,
  darks_and_flats,
  /// No axis has a meaning.
  any_volume,
  /// Of (z, y, x).
  slices,
};

/// What is known of a method before it has parameters or an input.
struct About {
  /// The first is the main one. All take the same parameters, with the same defaults.
  std::vector<MethodName> names;
  /// One sentence.
  std::string summary;
  /// What `axis: auto` means after this method: HTTomo's pattern for it, where that is not "all".
  std::optional<Pattern> sets_auto_axis;
  std::vector<SideOutput> side_outputs;
  /// A reconstruction is saved unless the pipeline says otherwise.
  bool is_reconstruction = false;
  /// A parameter whose value is added to the name of the saved file.
  std::string file_name_parameter;
  Saving saving = Saving::usual;
  /// It only prepares the data for an exporter, as a rescaling does.
  bool only_serves_export = false;
  Expects on_arrays = Expects::projections;
  /// What a plan calls `Footprint::tables`.
  std::string tables_label = "tables";
};

struct MethodEntry {
  About about;
  std::function<std::unique_ptr<Method>()> make;
  /// Of a user's method, whose code can change under the same name.
  std::function<std::string()> fingerprint;

  bool is_users() const { return static_cast<bool>(fingerprint); }
};

/// The methods that a pipeline may name.
class Registry {
 public:
  /// Those that the program was linked with.
  static Registry& global();

  void add(MethodEntry entry);
  const MethodEntry* find(const MethodName& name) const;
  const std::deque<MethodEntry>& entries() const { return entries_; }

 private:
  std::deque<MethodEntry> entries_;
};

/// A constant of this type puts a method in the global registry. `arguments` go to its constructor.
template <class MethodType>
struct Registration {
  template <class... Arguments>
  explicit Registration(About about, Arguments... arguments) {
    Registry::global().add({std::move(about), [=] { return std::make_unique<MethodType>(arguments...); }});
  }
};

}  // namespace sinoflow::inline runtime
