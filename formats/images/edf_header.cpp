#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <iterator>
#include <map>
#include <sstream>

#include "formats/images/plain_image.hpp"
#include "formats/storage/input_file.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"

namespace sinoflow::inline formats {
namespace {

/// Its lines are "KEY = VALUE ;", and the case of neither counts.
class EdfFields {
 public:
  explicit EdfFields(std::string_view header) {
    std::istringstream lines(lowered(header));
    for (std::string line; std::getline(lines, line);) {
      const std::size_t equals = line.find('=');
      if (equals == std::string::npos) continue;
      const std::vector<std::string> key = words_in(line.substr(0, equals));
      if (!key.empty())
        fields_.emplace(key.back(), words_in(line.substr(equals + 1, line.find(';', equals) - equals - 1)));
    }
  }

  std::string word(const std::string& key) const { return words(key).empty() ? "" : words(key).front(); }
  double number(const std::string& key) const { return number_from<double>(word(key)).value_or(NAN); }

  /// Of a motor or a counter, whose names and positions are two lists.
  double position(const std::string& kind, std::initializer_list<std::string_view> names) const {
    const std::vector<std::string>& all = words(kind + "_mne");
    const std::vector<std::string>& positions = words(kind + "_pos");
    for (const std::string_view name : names) {
      const auto place = static_cast<std::size_t>(std::ranges::find(all, name) - all.begin());
      if (place < all.size() && positions.size() == all.size())
        return number_from<double>(positions[place]).value_or(NAN);
    }
    return NAN;
  }

 private:
  static std::vector<std::string> words_in(const std::string& text) {
    std::istringstream stream(text);
    return {std::istream_iterator<std::string>(stream), {}};
  }

  const std::vector<std::string>& words(const std::string& key) const {
    static const std::vector<std::string> none;
    const auto found = fields_.find(key);
    return found == fields_.end() ? none : found->second;
  }

  std::map<std::string, std::vector<std::string>> fields_;
};

SampleType edf_sample(const EdfFields& fields) {
  using enum SampleType::Kind;
  const std::map<std::string_view, SampleType> types{{"unsignedbyte", {unsigned_integer, 1}},
                                                     {"unsigned8", {unsigned_integer, 1}},
                                                     {"signedbyte", {signed_integer, 1}},
                                                     {"signed8", {signed_integer, 1}},
                                                     {"unsignedshort", {unsigned_integer, 2}},
                                                     {"unsigned16", {unsigned_integer, 2}},
                                                     {"signedshort", {signed_integer, 2}},
                                                     {"signed16", {signed_integer, 2}},
                                                     {"unsignedinteger", {unsigned_integer, 4}},
                                                     {"unsignedlong", {unsigned_integer, 4}},
                                                     {"unsigned32", {unsigned_integer, 4}},
                                                     {"signedinteger", {signed_integer, 4}},
                                                     {"signedlong", {signed_integer, 4}},
                                                     {"signed32", {signed_integer, 4}},
                                                     {"unsigned64", {unsigned_integer, 8}},
                                                     {"signed64", {signed_integer, 8}},
                                                     {"floatvalue", {real, 4}},
                                                     {"float", {real, 4}},
                                                     {"floatieee32", {real, 4}},
                                                     {"doublevalue", {real, 8}},
                                                     {"double", {real, 8}},
                                                     {"floatieee64", {real, 8}}};
  const auto found = types.find(fields.word("datatype"));
  if (found == types.end())
    throw Error(fmt::format("has the DataType '{}', which is not known", fields.word("datatype")));
  SampleType sample = found->second;
  const std::string order = fields.word("byteorder");
  if (order != "lowbytefirst" && order != "highbytefirst" && sample.size > 1)
    throw Error("has no ByteOrder of LowByteFirst or HighByteFirst");
  sample.swapped =
      sample.size > 1 && (order == "lowbytefirst") != (std::endian::native == std::endian::little);
  return sample;
}

}  // namespace

PlainImage parse_edf_header(std::string_view start) {
  const std::size_t end = std::min(start.find("}\n"), start.find("}\r\n"));
  if (end == std::string_view::npos) throw Error("is truncated, or is no EDF file: its header has no end");
  const EdfFields fields(start.substr(0, end));
  if (const std::string codec = fields.word("compression"); !codec.empty() && !codec.starts_with("no"))
    throw Error(fmt::format("is compressed with '{}'", codec),
                "Save it uncompressed, as FabIO's fabio-convert does.");
  const auto length = [&](const std::string& key, std::optional<std::size_t> otherwise) {
    constexpr std::size_t longest = std::size_t{1} << 18U;
    const auto given = fields.word(key).empty() ? otherwise : number_from<std::size_t>(fields.word(key));
    if (!given || *given == 0 || *given > longest)
      throw Error(fmt::format("has no {} from 1 to {}", key, longest));
    return *given;
  };
  const PlainImage image{.shape = {length("dim_3", 1), length("dim_2", 1), length("dim_1", std::nullopt)},
                         .sample = edf_sample(fields),
                         .offset = start.find('\n', end) + 1,
                         .record = {.count_time = fields.number("count_time"),
                                    .ring_current = fields.position("counter", {"srcur", "srcurr"}),
                                    .degrees = fields.position("motor", {"srot", "somega", "mrsrot"}),
                                    .summed = fields.number("no_summed")}};
  const Bytes size = image.shape.voxels() * image.sample.size;
  if (const double stated = fields.number("size"); !std::isnan(stated) && stated != static_cast<double>(size))
    throw Error(
        fmt::format("has a Size of {:g} bytes, but its dimensions and DataType make {}", stated, size));
  return image;
}

PlainImage read_edf_header(const std::filesystem::path& file) {
  constexpr Bytes longest_header = 32_KiB;
  const InputFile input(file);
  std::error_code ignored;
  const Bytes size = std::filesystem::file_size(file, ignored);
  std::string start(std::min(size, longest_header), '\0');
  input.read(0, std::as_writable_bytes(std::span(start)));
  const PlainImage image = parse_edf_header(start);
  if (size >= image.offset + 2 * image.shape.voxels() * image.sample.size + 256)
    throw Error("holds several images, each with a header", "Save each as a file of its own.");
  return image;
}

}  // namespace sinoflow::inline formats
