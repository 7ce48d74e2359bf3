#include "runtime/pipeline/yaml.hpp"

#include <random>

#include "tests/support/expect_error.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

/// Read, and written again on one line.
std::string normalised(const std::string& text) { return parse_yaml(text, "p.yaml").root.to_yaml(); }

std::string yaml_refusal(const std::string& text) {
  return error_of([&] { normalised(text); });
}

TEST(Yaml, ReadsScalarsAsVersion11Does) {
  EXPECT_EQ(normalised("[null, ~, Null, NULL, None, 'null', none]"),
            R"([null, null, null, null, null, "null", "none"])");
  EXPECT_EQ(normalised("[true, Yes, ON, False, no, off, y, tRUE]"),
            R"([true, true, true, false, false, false, y, "tRUE"])");
  EXPECT_EQ(normalised("[0, -7, +7, 1_000, 0x1F, -0b101, 007, 089]"),
            R"([0, -7, 7, 1000, 31, -5, 7, "089"])");
  EXPECT_EQ(normalised("[1., .5, -.5, 1e-3, 1E3, 2.5e+2, -.inf, .NaN]"),
            "[1.0, 0.5, -0.5, 0.001, 1000.0, 250.0, -.inf, .nan]");
  EXPECT_EQ(normalised("[99999999999999999999]"), "[1.0e+20]");
  EXPECT_EQ(normalised("[1.2.3, 1e, inf, ., 0x, 0x-1, 1:75, '5']"),
            R"(["1.2.3", "1e", inf, ".", "0x", "0x-1", "1:75", "5"])");
}

TEST(Yaml, TakesNothingForANumberInBase8Or60) {
  EXPECT_EQ(normalised("[0100, -010, 1:30, 08, 07, 8]"), R"(["0100", "-010", "1:30", "08", 7, 8])");
}

TEST(Yaml, KnowsTheStandardTagsAndTuples) {
  EXPECT_EQ(normalised("[!!str 5, !!float 5, !!int '5', !!python/tuple [1, 2]]"), R"(["5", 5.0, 5, [1, 2]])");
  EXPECT_THAT(yaml_refusal("a: !!python/object:os.system {}"),
              StartsWith("p.yaml:1:4: the tag !!python/object"));
  EXPECT_THAT(yaml_refusal("a: !!int many"), HasSubstr("!!int"));
}

TEST(Yaml, MergesPreferOwnKeysAndThenEarlierMaps) {
  const Value root =
      parse_yaml("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}", "p.yaml").root;
  EXPECT_EQ(root.find("c")->to_yaml(), "{x: 3, y: 1, z: 2}");
  EXPECT_THAT(yaml_refusal("a: {<<: 5}"), HasSubstr("only maps"));
  EXPECT_THAT(yaml_refusal("a: *nowhere"), StartsWith("p.yaml:1:4: "));
  EXPECT_THAT(yaml_refusal("a: &a [*a]"), HasSubstr("inside the value"));
}

std::string in_units(std::u32string_view text, std::size_t unit_bytes, bool big_endian) {
  std::string bytes;
  for (const char32_t unit : text) {
    for (std::size_t index = 0; index < unit_bytes; ++index) {
      bytes += static_cast<char>(unit >> (8 * (big_endian ? unit_bytes - 1 - index : index)));
    }
  }
  return bytes;
}

TEST(Yaml, ReadsEveryEncodingAndLineEnd) {
  const std::string expected = "{a: \"µ€\", b: 2}";
  EXPECT_EQ(normalised("\xEF\xBB\xBF"
                       "a: µ€\r\nb: 2\r\n"),
            expected);
  EXPECT_EQ(normalised("a: µ€\rb: 2 # 5 µm\r"), expected);
  for (const std::size_t unit_bytes : {2, 4}) {
    for (const bool big_endian : {false, true}) {
      EXPECT_EQ(normalised(in_units(U"\uFEFFa: µ€\r\nb: 2", unit_bytes, big_endian)), expected);
      EXPECT_THAT(yaml_refusal(in_units(U"a: 1", unit_bytes, big_endian)), HasSubstr("encoding UTF-8"));
    }
  }
  EXPECT_EQ(normalised(in_units(U"\uFEFFa: \xD83D\xDE00", 2, false)), "{a: \"\U0001F600\"}");
  EXPECT_THAT(yaml_refusal("a: \xB5m"), StartsWith("p.yaml:1:4: this text is not valid UTF-8"));
  EXPECT_THAT(yaml_refusal("a: 1\n# \xB5m"), StartsWith("p.yaml:2:3: this text is not valid UTF-8"));
  EXPECT_THAT(yaml_refusal("a: 1\n\x1A"), HasSubstr("control code 0x1a"));
  EXPECT_THAT(yaml_refusal("a: 1\n\x1A"), StartsWith("p.yaml:2:1: "));
  EXPECT_THAT(yaml_refusal("\x89HDF\r\n\x1A\n"), HasSubstr("not a text file"));
}

TEST(Yaml, RefusesASecondDocumentAtTheMarkThatEndsTheFirst) {
  EXPECT_EQ(normalised("%YAML 1.1\n# hello\n---\n- 1\n...\n# end\n---\n"), "[1]");
  for (const char* rest :
       {"---\n- 2\n", "...\n\n# more\n---\n- 2\n", "--- [2]\n", "---\r\n\t{{ not YAML\r\n"})
    EXPECT_THAT(yaml_refusal(std::string("- 1\n") + rest), StartsWith("p.yaml:2:1: '---' or '...' ends"))
        << rest;
}

TEST(Yaml, NeverDropsWhatFollowsAFault) {
  EXPECT_THAT(yaml_refusal("  - 1\n- 2\n"), StartsWith("p.yaml:2:1: "));
  EXPECT_THAT(yaml_refusal("[1]\n[2]\n"), StartsWith("p.yaml:2:"));
  EXPECT_THAT(yaml_refusal("- a: \"open\n- b: 2\n\n"), HasSubstr("quotes are closed"));
}

TEST(Yaml, RefusesRepeatedKeysWithBothLines) {
  EXPECT_THAT(yaml_refusal("a:\n  b: 1\n  'b': 2\n"),
              StartsWith("p.yaml:3:3: 'b' is given twice, first on line 2"));
}

TEST(Yaml, RefusesIndentationThatIsNotSpaces) {
  EXPECT_THAT(yaml_refusal("a:\n \tb: 1\n"), AllOf(StartsWith("p.yaml:2:2: "), HasSubstr("tab")));
  EXPECT_EQ(normalised("a:\t1\t\n\t\n\t# note\nb: 2"), "{a: 1, b: 2}");
  EXPECT_EQ(normalised("[\n\t{\n\t\t\"a\":1,\n\t\t\"b\":null\n\t}\n]"), "[{a: 1, b: null}]");
}

TEST(Yaml, DoesNotMisreadWhatCameAlongWithPastedText) {
  EXPECT_EQ(normalised("a: 1\u200B\n"), "{a: \"1\u200B\"}");
  EXPECT_EQ(normalised("a: b\u00A0c #\u00A0d"), "{a: \"b\u00A0c\"}");
  EXPECT_THAT(yaml_refusal("```yaml\n- a: 1\n```\n"), HasSubstr("not valid YAML"));
  EXPECT_THAT(parse_yaml("a: \u201Cb\u201D", "p.yaml").warnings, ElementsAre(HasSubstr("curly quotes")));
  EXPECT_THAT(yaml_refusal("// note\n[{\"a\": 1}]\n"), HasSubstr("not valid YAML"));
}

TEST(Yaml, HasLimits) {
  EXPECT_THAT(yaml_refusal(std::string(max_yaml_bytes + 1, ' ')), HasSubstr("too large"));
  EXPECT_THAT(yaml_refusal(std::string(100, '[') + std::string(100, ']')), HasSubstr("nested"));
  std::string wide = "- &a0 [x, x]\n";
  std::string deep = wide;
  for (int level = 1; level < 60; ++level) {
    const std::string start = "- &a" + std::to_string(level) + " [";
    const std::string alias = "*a" + std::to_string(level - 1);
    wide.append(start).append(alias).append(", ").append(alias).append("]\n");
    deep.append(start).append(alias).append("]\n");
  }
  EXPECT_THAT(yaml_refusal(wide), HasSubstr("aliases"));
  EXPECT_THAT(yaml_refusal(deep), HasSubstr("nested"));
}

TEST(Yaml, DamagedTextIsRefusedWithAPlaceOrReadsBackTheSame) {
  const std::string sample =
      "- a: &w {b: 1, c: [2.5, 'x']}\n  d:\n    <<: *w\n    e: ${{f.g}} # h\n- i: \"j\"\n";
  const std::string letters = "-:,[]{}&*!|>'\"#%?<\\\t\n 0e.";
  std::mt19937 random(1);
  constexpr int trials = 2000;
  int accepted = 0;
  for (int trial = 0; trial < trials; ++trial) {
    std::string text = sample;
    for (int edit = 0; edit < 3; ++edit) text[random() % text.size()] = letters[random() % letters.size()];
    std::string written;
    try {
      written = normalised(text);
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), StartsWith("p.yaml:")) << text;
      continue;
    }
    ASSERT_EQ(normalised(written), written) << text;
    ++accepted;
  }
  EXPECT_GT(accepted, trials / 20);
  EXPECT_LT(accepted, trials - trials / 20);
}

}  // namespace
}  // namespace sinoflow::testing
