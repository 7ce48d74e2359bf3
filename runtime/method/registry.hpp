#pragma once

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
};

struct MethodEntry {
  About about;
  std::function<std::unique_ptr<Method>()> make;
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
