#include "cudals/catalog/catalog.h"
#include "cudals/catalog/entry_files.h"

#include "helpers/catch.h"
#include "helpers/paths.h"

namespace cudals::catalog {
namespace {

/// The names, then the lines (from 1) of the problems: "a b !3".
std::string outline(const std::string& text, const std::string& path = "/p/words.txt") {
  const EntryFile file = parsePack(path, text);
  std::string result;
  for (const Entry& entry : file.entries)
    result += entry.name + " ";
  for (const PackProblem& problem : file.problems)
    result += fmt::format("!{} ", problem.line + 1);
  return result.substr(0, result.size() - 1);
}

TEST_CASE("a plain list") {
  CHECK(outline("# words\r\none\r\n\r\n  two // second\rthree, a::four,\n") ==
        "one two three a::four");
  CHECK(outline("one\nnot a name\n9lives\ntwo") == "one two !2 !3");
  CHECK(outline("\u00A0one\u00A0# first\ntwo,\u00A0three") == "one two three");
  CHECK(outline("# nothing\n") == "!1");
  CHECK(parsePack("w", "one # The first.").entries.at(0).explanation == "The first.");
  CHECK(parsePack("w", "one\tThe first.").entries.at(0).explanation == "The first.");
}

TEST_CASE("a C table") {
  const std::string table = R"c(#include "x.h"
const char* names[MAX] = {0};
void fill() {
  names[FIRST] = "first"; // starts it
  names[ SECOND ]=(char*)"second"; names[THIRD] =
      "third"; /* ends it. */
  // names[OLD] = "old";
  /* names[OLDER] = "older"; */
  if (names[FIRST] == 0) names[NONE] = NULL;
  names[BROKEN] = "broken;
  names[LAST] = "last";
})c";
  CHECK(outline(table) == "first second third last !10");
  CHECK(outline("char* t[] = {\n[A] = \"a\",\n[B] = \"b\"\n};") == "a b");
  const EntryFile file = parsePack("/p/table.c", table);
  CHECK(file.entries.at(0).explanation == "starts it. Its constant is `FIRST`.");
  CHECK(file.entries.at(2).explanation == "ends it. Its constant is `THIRD`.");
  CHECK(file.entries.at(0).pack == "table");
}

TEST_CASE("a JSON object with words") {
  CHECK(outline(R"({"description": {"a": [1]}, "words": ["a", "b"]})") == "a b");
  CHECK(outline("// mine\n{\"words\": [\n\"a\",\n7\n,\n[[\"b\"]],\n\"c d\"]}") == "a !4 !6 !7");
  CHECK(outline("[\"a\",\n{}]") == "a !2");
  CHECK(outline("{\"words\": [\n\"a\"\n\"b\"]}") == "!3");
  CHECK(outline("{\n\"words\": 3}") == "!2");
  CHECK(outline(R"({"words": [1e999]})") == "!1");
  CHECK(outline("{}") == "!1");
  CHECK(outline("", "/p/empty.json") == "!1");
  CHECK(outline(std::string(100000, '[')) == "!1");
}

TEST_CASE("our own format") {
  CHECK(outline("{\"entries\": [\"a\"],\n\"version\": 2}") == "!2");
  CHECK(outline(R"({"version": 1, "entries": [
      {"name": "a", "kind": "verb"},
      {"name": "b", "link": "command:run"},
      {"name": "c", "sinse": "sm_80"},
      {"kind": "type"}]})") == "a b c !2 !3 !4 !5");

  const auto catalog = Catalog::withPacks({testing::sourcePath("docs/examples/word-pack.json")});
  CHECK(catalog->problems().empty());
  const Entry* entry = catalog->find("haloPack");
  REQUIRE(entry != nullptr);
  CHECK(entry->api == Api::Pack);
  CHECK(entry->header == "halo.h");
  CHECK(summarize(*entry) ==
        "From the word pack halo · halo exchange · device code · sm_80 and newer");
}

TEST_CASE("a pack's text stays text") {
  const EntryFile file = parsePack("/p/*x*", "one # ![a](b) <img> `c` `d");
  CHECK(toMarkdown(file.entries.at(0)) ==
        "!\\[a\\](b) \\<img> `c` \\`d\n\nFrom the word pack \\*x\\*");
}

TEST_CASE("packs load beside a broken one, and again when they change") {
  const testing::TemporaryFolder folder;
  const std::vector<std::string> packs = {folder.path("missing.txt"), "dvhm", "dvmh", "sanitizer",
                                          folder.write("mine.txt", "\xEF\xBB\xBFone\ncudaMalloc")};
  const auto first = Catalog::withPacks(packs);
  REQUIRE(first->problems().size() == 2);
  CHECK(first->problems()[0].path == packs[0]);
  CHECK_CONTAINS(first->problems()[1].message, "dvmh and sanitizer");
  CHECK(first->find("one") != nullptr);
  CHECK(first->find("cudaMalloc")->api == Api::Runtime);
  CHECK(first->find("sanitizerSubscribe")->pack == "sanitizer");
  CHECK_CONTAINS(first->find("linit")->explanation, "`RTLINI` and `INIMPI`");
  CHECK(Catalog::builtin().find("linit") == nullptr);
  CHECK(Catalog::withPacks(packs) == first);

  folder.write("missing.txt", "two");
  CHECK(Catalog::withPacks(packs)->find("two") != nullptr);
}

} // namespace
} // namespace cudals::catalog
