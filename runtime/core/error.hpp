#pragma once

#include <stdexcept>
#include <string>

namespace sinoflow::inline runtime {

/// A failure that the user can act on: where and what, and on a line of its own what to do about it.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& cause, const std::string& hint = {})
      : std::runtime_error(hint.empty() ? cause : cause + "\n  " + hint) {}

  /// The first line, to be quoted within another message.
  std::string cause() const {
    const std::string whole = what();
    return whole.substr(0, whole.find('\n'));
  }
};

/// A fault in one parameter of a step. Whoever knows the pipeline file adds the place and the method.
class ParameterError : public Error {
 public:
  /// `cause` continues the sentence "'NAME' ...", as in "is 4, but must be odd".
  ParameterError(const std::string& parameter, const std::string& cause, const std::string& hint = {})
      : Error("'" + parameter + "' " + cause, hint), parameter_(parameter) {}

  const std::string& parameter() const { return parameter_; }

 private:
  std::string parameter_;
};

/// The work was told to stop.
class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "the run was interrupted"; }
};

}  // namespace sinoflow::inline runtime
