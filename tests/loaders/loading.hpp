#pragma once

#include "loaders/loader.hpp"
#include "tests/loaders/test_file.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/temporary_folder.hpp"

namespace sinoflow::testing {

using Indices = std::vector<std::size_t>;
using Image = std::vector<float>;

struct Reading {
  Pattern pattern = Pattern::projection;
  std::size_t block = 3;
  std::size_t workers = 1;
};

struct Loaded {
  Array projections;
  Image dark;
  Image flat;
  /// Joined by line breaks.
  std::string warnings;

  /// The angles, to a millionth of a degree.
  std::vector<double> degrees() const;
};

/// Parameters from YAML, as if from a file called p.yaml.
Value parameters(const std::string& yaml);

/// Reads all of a scan, in budgets of exactly the size that its layout states.
Loaded load(const Scan& scan, Reading reading = {});
Loaded load(const std::filesystem::path& path, const std::string& yaml = "{}", Reading reading = {});

/// The message with which loading fails.
std::string refusal(const std::filesystem::path& path, const std::string& yaml = "{}");

/// Whole numbers that every pixel type holds, as uint16.
Array counts(Shape shape, unsigned seed = 1);

/// Some frames, within some rows and columns. An empty range is the whole axis.
Array picked(const Array& all, const Indices& frames, Range rows = {}, Range columns = {});
Image mean_of(const Array& frames);

/// Matches a message that holds each of the words.
::testing::Matcher<std::string> says_all(const std::vector<std::string>& words);
inline auto says(const auto&... words) { return says_all({std::string(words)...}); }

}  // namespace sinoflow::testing
