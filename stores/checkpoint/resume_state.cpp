#include "stores/checkpoint/resume_state.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <vector>

#include "formats/storage/publishing.hpp"
#include "formats/storage/streamed_file.hpp"
#include "runtime/core/hash.hpp"
#include "runtime/core/json.hpp"
#include "runtime/host/small_files.hpp"
#include "runtime/method/exporter.hpp"
#include "stores/results/result_files.hpp"

namespace sinoflow::stores {
namespace {

bool is_state_file(const std::filesystem::path& path) {
  return fnmatch("rank-+([0-9]).state", path.filename().c_str(), FNM_EXTMATCH) == 0;
}

// Stamps are stored as the signed numbers with the same bits.
std::size_t number_of(const Value& value) { return static_cast<std::size_t>(value.integer()); }

Value stored(Range range) { return Value::List{range.begin, range.end}; }
Range range_of(const Value& value) {
  const Range range{number_of(value.list().at(0)), number_of(value.list().at(1))};
  if (range.end < range.begin) throw std::logic_error("a range runs backwards");
  return range;
}

/// For a key that a state may lack.
Value::List list_at(const Value& value, const char* key) {
  const Value* const found = value.find(key);
  return found == nullptr ? Value::List() : found->list();
}

Pattern pattern_of(const Value& value) {
  return value.is_word(name_of(Pattern::projection)) ? Pattern::projection : Pattern::sinogram;
}

DType dtype_named(const Value& value) {
  for (const DType dtype : {DType::u8, DType::u16, DType::u32}) {
    if (value.is_word(name_of(dtype))) return dtype;
  }
  return DType::f32;
}

Value stored(const KeptStore& store) {
  const BandLayout& layout = store.file.layout;
  const Shape& shape = layout.volume.shape;
  return Value::Map{{"step", store.step},
                    {"slices", stored(store.slices)},
                    {"path", store.file.path.string()},
                    {"start", store.file.start},
                    {"shape", Value::List{shape.angles, shape.rows, shape.columns}},
                    {"type", std::string(name_of(layout.volume.dtype))},
                    {"written", std::string(name_of(layout.written))},
                    {"read", std::string(name_of(layout.read))},
                    {"band_slices", layout.band_slices},
                    {"bands_in_memory", layout.bands_in_memory},
                    {"origin", layout.origin},
                    {"checksums", Value::List(store.file.checksums.begin(), store.file.checksums.end())}};
}

KeptStore kept_store_of(const Value& value) {
  const Value::List& shape = value.at("shape").list();
  const BandLayout layout{.volume = {{number_of(shape.at(0)), number_of(shape.at(1)), number_of(shape.at(2))},
                                     dtype_named(value.at("type"))},
                          .written = pattern_of(value.at("written")),
                          .read = pattern_of(value.at("read")),
                          .band_slices = number_of(value.at("band_slices")),
                          .bands_in_memory = number_of(value.at("bands_in_memory")),
                          .origin = number_of(value.at("origin"))};
  const std::filesystem::path path = value.at("path").text();
  // It will be removed.
  if (!is_temporary_file(path) || layout.band_slices == 0) throw std::logic_error("this is no scratch file");
  BandFile file{path, number_of(value.at("start")), layout};
  for (const Value& sum : list_at(value, "checksums")) file.checksums.push_back(number_of(sum));
  return {number_of(value.at("step")), file, range_of(value.at("slices"))};
}

Value stored(const ResumeState& state) {
  Value::List side_outputs;
  for (const auto& [step, known] : state.side_outputs) {
    // JSON has no NaN and no infinity, so such a side output must be computed again.
    const auto survives = [](const auto& entry) { return from_json(to_json(entry.second)) == entry.second; };
    if (!std::ranges::all_of(known, survives)) continue;
    for (const auto& [name, value] : known)
      side_outputs.emplace_back(Value::Map{{"step", step}, {"name", name}, {"value", value}});
  }
  Value::List drafts;
  for (const auto& [name, ranges] : state.drafts) {
    for (const DraftRange& range : ranges)
      drafts.emplace_back(Value::Map{{"name", name},
                                     {"slices", stored(range.slices)},
                                     {"stamp", range.stamp},
                                     {"checksum", range.checksum ? Value(*range.checksum) : Value()}});
  }
  Value::Map published;
  for (const auto& [name, stamp] : state.published) published.push_back({name, stamp});
  Value::List stores;
  for (const KeptStore& store : state.stores) stores.push_back(stored(store));
  Value::List published_checksums;
  for (const auto& [name, sum] : state.published_checksums)
    published_checksums.emplace_back(Value::Map{{"name", name}, {"checksum", sum}});
  Value::List headers;
  for (const auto& [name, header] : state.headers) {
    Value::List parts;
    for (const Range part : header.parts) parts.push_back(stored(part));
    headers.emplace_back(Value::Map{{"name", name}, {"parts", parts}, {"checksum", header.checksum}});
  }
  return Value::Map{{"identity", state.identity},
                    {"sinoflow_version", state.sinoflow_version},
                    {"warnings", Value::List(state.warnings.begin(), state.warnings.end())},
                    {"side_outputs", side_outputs},
                    {"drafts", drafts},
                    {"published", published},
                    {"stores", stores},
                    {"published_checksums", published_checksums},
                    {"headers", headers}};
}

ResumeState state_of(const Value& value) {
  ResumeState state{value.at("identity"), value.at("sinoflow_version").text()};
  for (const Value& warning : value.at("warnings").list()) state.warnings.push_back(warning.text());
  for (const Value& item : value.at("side_outputs").list())
    state.side_outputs[number_of(item.at("step"))][item.at("name").text()] = item.at("value");
  for (const Value& item : value.at("drafts").list()) {
    DraftRange range{range_of(item.at("slices")), number_of(item.at("stamp"))};
    if (const Value* const sum = item.find("checksum"); sum != nullptr && !sum->is_null())
      range.checksum = number_of(*sum);
    state.drafts[item.at("name").text()].push_back(range);
  }
  for (const Value::Entry& entry : value.at("published").map())
    state.published[entry.key] = number_of(entry.value);
  for (const Value& item : value.at("stores").list()) state.stores.push_back(kept_store_of(item));
  for (const Value& item : list_at(value, "published_checksums"))
    state.published_checksums[item.at("name").text()] = number_of(item.at("checksum"));
  for (const Value& item : list_at(value, "headers")) {
    SavedHeader& header = state.headers[item.at("name").text()];
    for (const Value& part : item.at("parts").list()) header.parts.push_back(range_of(part));
    header.checksum = number_of(item.at("checksum"));
  }
  return state;
}

/// It covers the version too, so that damage cannot pass for a later release.
std::string checksum_of(std::int64_t version, std::string_view body) {
  return fmt::format("{:016x}", stable_hash(body) + version);
}

/// The run folder may have been moved, or be a copy, whose original must keep its files.
void find_stores_in(const std::filesystem::path& work_folder, ResumeState& state) {
  for (KeptStore& store : state.stores) {
    std::filesystem::path& path = store.file.path;
    if (path.parent_path().filename() == unfinished_folder)
      path = std::filesystem::absolute(work_folder) / path.filename();
  }
}

}  // namespace

void ResumeState::merge(const ResumeState& other) {
  warnings.insert(warnings.end(), other.warnings.begin(), other.warnings.end());
  side_outputs.insert(other.side_outputs.begin(), other.side_outputs.end());
  for (const auto& [name, more] : other.drafts)
    drafts[name].insert(drafts[name].end(), more.begin(), more.end());
  published.insert(other.published.begin(), other.published.end());
  stores.insert(stores.end(), other.stores.begin(), other.stores.end());
  published_checksums.insert(other.published_checksums.begin(), other.published_checksums.end());
  headers.insert(other.headers.begin(), other.headers.end());
}

std::string encode(const ResumeState& state) {
  const std::string body = to_json(stored(state), 2);
  const Value header = Value::Map{{"format_version", resume_state_version},
                                  {"checksum", checksum_of(resume_state_version, body)}};
  return to_json(header, 0) + body;
}

std::optional<ResumeState> decode_resume_state(const std::string& text) {
  const std::size_t header_length = text.find('\n') + 1;
  const std::string_view body = std::string_view(text).substr(header_length);
  try {
    const Value header = from_json(text.substr(0, header_length)).value_or(Value());
    const std::int64_t version = header.at("format_version").integer();
    if (!header.at("checksum").is_word(checksum_of(version, body))) return std::nullopt;
    if (version > resume_state_version) {
      throw Error(fmt::format("the run was begun by a later sinoflow, whose state has version {}", version),
                  "Resume it with that one, or leave --resume out to start again.");
    }
    return state_of(from_json(body).value_or(Value()));
  } catch (const std::logic_error&) {
    return std::nullopt;
  }
}

std::filesystem::path state_file(const std::filesystem::path& work_folder, std::size_t rank) {
  return work_folder / fmt::format("rank-{}.state", rank);
}

std::optional<ResumeState> read_resume_state(const std::filesystem::path& work_folder,
                                             std::vector<std::string>& warnings) {
  std::set<std::filesystem::path> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(work_folder, ignored)) {
    if (is_state_file(entry.path())) files.insert(entry.path());
  }
  std::optional<ResumeState> all;
  for (const std::filesystem::path& path : files) {
    std::optional<ResumeState> state = decode_resume_state(read_small_file(path));
    if (!state || (all && all->identity != state->identity)) {
      warnings.push_back(path.string() + " is damaged; the work that it recorded is done again");
    } else if (all) {
      all->merge(*state);
    } else {
      all = std::move(state);
    }
  }
  if (all) find_stores_in(work_folder, *all);
  return all;
}

std::set<std::string> scratch_names(const ResumeState& state) {
  std::set<std::string> names;
  for (const KeptStore& store : state.stores) names.insert(store.file.path.filename());
  return names;
}

void clear_work_folder(const std::filesystem::path& folder, const std::set<std::string>& kept_names) {
  std::vector<std::filesystem::path> states;
  std::vector<std::filesystem::path> others;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if ((is_state_file(name) || is_temporary_file(name) || is_draft(name)) && !kept_names.contains(name))
      (is_state_file(name) ? states : others).push_back(entry.path());
  }
  const auto remove = [&](const std::vector<std::filesystem::path>& paths) {
    for (const std::filesystem::path& path : paths) {
      std::filesystem::remove_all(path, error);
      check_written(error, path);
    }
  };
  remove(states);
  if (!states.empty() && !sync_path(folder)) fail_to_write(folder);
  remove(others);
}

}  // namespace sinoflow::stores
