#include "../../src/cli/check/baseline.h"
#include "../../src/cli/check/fixes.h"
#include "../../src/cli/check/result_cache.h"

#include "cudals/text/line_index.h"
#include "helpers/encodings.h"

#include "helpers/catch.h"
#include "helpers/paths.h"

#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace cudals::cli::check {
namespace {

using model::Diagnostic;
using testing::TemporaryFolder;

Diagnostic fixedBy(std::vector<model::TextEdit> edits, bool certain = true) {
  return {.fixes = {{"mend", std::move(edits), certain}}};
}

model::TextEdit edit(int line, int from, int to, std::string newText) {
  return {{{line, from}, {line, to}}, std::move(newText)};
}

TEST_CASE("only certain fixes are applied, each whole and none over another") {
  const auto fixed = [](const std::vector<Diagnostic>& diagnostics) {
    const FixedText result = applyCertainFixes("abcdef", diagnostics);
    return fmt::format("{} {}", result.text, result.fixCount);
  };
  const Diagnostic middle = fixedBy({edit(0, 1, 3, "X")});
  CHECK(fixed({fixedBy({edit(0, 1, 3, "X")}, false)}) == "abcdef 0");
  CHECK(fixed({fixedBy({edit(0, 5, 6, "Z"), edit(0, 4, 4, "Y")}), middle}) == "aXdYeZ 2");
  CHECK(fixed({middle, fixedBy({edit(0, 5, 6, "Z"), edit(0, 2, 4, "Y")})}) == "aXdef 1");
  CHECK(fixed({middle, middle}) == "aXdef 1");
  CHECK(fixed({fixedBy({edit(0, 0, 3, "X"), edit(0, 2, 4, "Y")})}) == "abcdef 0");
  CHECK(fixed({fixedBy({edit(0, 1, 1, "("), edit(0, 1, 1, "[")})}) == "a([bcdef 1");
  CHECK(fixed({fixedBy({edit(0, 0, 1, "a")})}) == "abcdef 0");
}

TEST_CASE("a fix changes no other byte, and keeps the line ends") {
  const TemporaryFolder folder;
  for (const std::string mark : {"", "\xEF\xBB\xBF"}) {
    for (const std::string end : {"\n", "\r\n", "\r"}) {
      const std::string start = "// \xE9 é \x95\x5C." + end + "\xBA\xCB ";
      const std::string path = folder.write("a.cu", mark + start + "b");
      const Result<int> count = fixFile({path, start + "b", {fixedBy({edit(1, 3, 4, "c\nd")})}});
      REQUIRE(count);
      CHECK(*count == 1);
      CHECK(*readFile(path) == fmt::format("{}{}c{}d", mark, start, end));
    }
  }
}

TEST_CASE("a file is left alone if fixing it would lose something") {
  const TemporaryFolder folder;
  const auto refusal = [&](const std::string& path) {
    const std::string bytes = *readFile(path);
    const Result<int> count = fixFile({path, "a", {fixedBy({edit(0, 0, 1, "b")})}});
    CHECK(*readFile(path) == bytes);
    return count ? "" : count.error().message;
  };
  CHECK_CONTAINS(refusal(folder.write("a.cu", "a, and newer work")), "changed while");
  CHECK_CONTAINS(refusal(folder.write("a.cu", saved("a", testing::Saved::Utf16Little))), "UTF-16");
  std::filesystem::permissions(folder.write("b.cu", "a"), std::filesystem::perms::owner_read);
  CHECK_CONTAINS(refusal(folder.path("b.cu")), "read-only");
  folder.write("repository/.git/HEAD", "");
  std::filesystem::create_symlink(folder.write("c.cu", "a"), folder.path("repository/c.cu"));
  CHECK_CONTAINS(refusal(folder.path("repository/c.cu")), "out of the repository");
}

TEST_CASE("a fixed file keeps its owner") {
  const TemporaryFolder folder;
  const std::string path = folder.write("a.cu", "a");
  // Only root can give a file away.
  const auto [user, group] =
      ::geteuid() == 0 ? std::pair(1234U, 5678U) : std::pair(::geteuid(), ::getegid());
  REQUIRE(::chown(path.c_str(), user, group) == 0);
  REQUIRE(fixFile({path, "a", {fixedBy({edit(0, 0, 1, "b")})}}));
  struct stat status{};
  REQUIRE(::stat(path.c_str(), &status) == 0);
  CHECK(std::pair(status.st_uid, status.st_gid) == std::pair(user, group));
  CHECK(*readFile(path) == "b");
}

/// A finding on each line that has "bad", whose message holds the line's number.
FileFindings findingsIn(const std::string& path, const std::string& text,
                        const std::string& name = "x") {
  FileFindings findings{path, text};
  const text::LineIndex lines(text);
  for (int line = 0; line < lines.lineCount(); ++line)
    if (lines.line(line).find("bad") != std::string_view::npos)
      findings.diagnostics.push_back(
          {.range = {{line, 0}, {line, 1}},
           .code = "fault",
           .message = fmt::format("'{}' of line {} in {}", name, line, path)});
  return findings;
}

void writeBaseline(const std::string& path, const FileFindings& findings) {
  Result<Baseline> baseline = Baseline::load(path, true);
  REQUIRE(baseline);
  baseline->record(findings);
  REQUIRE(baseline->save());
}

/// The lines, from 0, of the findings that the baseline lacks.
std::vector<int> newLines(const std::string& path, FileFindings findings) {
  const Result<Baseline> baseline = Baseline::load(path, false);
  REQUIRE(baseline);
  baseline->removeKnown(findings);
  std::vector<int> lines;
  lines.reserve(findings.diagnostics.size());
  for (const Diagnostic& diagnostic : findings.diagnostics)
    lines.push_back(diagnostic.range.start.line);
  return lines;
}

TEST_CASE("a baseline follows its findings, and shows new ones") {
  const TemporaryFolder folder;
  const std::string source = folder.path("a.cu");
  const std::string known = folder.path("known.json");
  writeBaseline(known, findingsIn(source, "a\nbad(1);\nb\n"));
  CHECK(newLines(known, findingsIn(source, "\r\n\r\nc\r\n\tbad( 1 );\r\n")).empty());
  CHECK(newLines(known, findingsIn(source, "a\nbad(2);\nb\n")) == std::vector{1});
  CHECK(newLines(known, findingsIn(source, "bad(1);\na\nbad(1);\nb\n")) == std::vector{0});
  CHECK(newLines(known, findingsIn(source, "a\nbad(1);\nb\n", "y")) == std::vector{1});
  CHECK(newLines(known, findingsIn(folder.path("b.cu"), "a\nbad(1);\nb\n")) == std::vector{1});

  const TemporaryFolder checkout;
  const std::string copy =
      checkout.write("known.json", testing::saved(*readFile(known), testing::Saved::Utf16Big));
  CHECK(newLines(copy, findingsIn(checkout.path("a.cu"), "bad(1);")).empty());
}

TEST_CASE("updating a baseline keeps what was not checked") {
  const TemporaryFolder folder;
  const std::string known = folder.path("known.json");
  const std::string first = folder.write("a.cu", "");
  const std::string second = folder.write("b.cu", "");
  writeBaseline(known, findingsIn(first, "bad"));
  writeBaseline(known, findingsIn(second, "bad"));
  writeBaseline(known, {.path = first, .isComplete = false});
  writeBaseline(known, findingsIn(second, "good"));
  CHECK(newLines(known, findingsIn(first, "bad")).empty());
  CHECK(newLines(known, findingsIn(second, "bad")) == std::vector{0});
  std::filesystem::remove(first);
  writeBaseline(known, findingsIn(second, "good"));
  CHECK(newLines(known, findingsIn(first, "bad")) == std::vector{0});
}

TEST_CASE("two shards that write one baseline keep each other's entries") {
  const TemporaryFolder folder;
  const std::string known = folder.path("known.json");
  const FileFindings first = findingsIn(folder.write("a.cu", ""), "bad");
  const FileFindings second = findingsIn(folder.write("b.cu", ""), "bad");
  Result<Baseline> slower = Baseline::load(known, true);
  writeBaseline(known, first);
  slower->record(second);
  REQUIRE(slower->save());
  CHECK(newLines(known, first).empty());
  CHECK(newLines(known, second).empty());
}

TEST_CASE("a baseline of version 1 still hides what it did") {
  const TemporaryFolder folder;
  const std::string known = folder.write("known.json", R"({"version": 1, "findings": [
    {"file": "a.cu", "code": "shared-race", "source": "bad(); // Größe", "message": "on `tile`", "context": ""}]})");
  FileFindings findings{folder.path("a.cu"), "bad(); // Gr\xF6\xDF"
                                             "e"};
  const Location origin{folder.write("k.cuh", "tile[0] = 1;")};
  findings.diagnostics = {{.code = "shared-race", .message = "on `tile`", .origin = origin}};
  CHECK(newLines(known, findings).empty());
  findings.diagnostics.front().message = "on `other`";
  CHECK(newLines(known, findings) == std::vector{0});
}

TEST_CASE("a broken or newer baseline is refused, even for writing") {
  const TemporaryFolder folder;
  const auto error = [&](const std::string& bytes) {
    const Result<Baseline> baseline = Baseline::load(folder.write("known.json", bytes), true);
    return baseline ? "" : baseline.error().message;
  };
  CHECK_CONTAINS(error("{\n<<<<<<< HEAD\n"), "invalid JSON on line 2");
  CHECK_CONTAINS(error(std::string(100000, '[') + std::string(100000, ']')), "64 levels");
  CHECK_CONTAINS(error("[]"), "no \"version\"");
  CHECK_CONTAINS(error(R"({"version": 2})"), "has version 2");
  CHECK_CONTAINS(error(R"({"version": 1})"), "no list");
  CHECK_CONTAINS(error(R"({"version": 1, "findings": [{"file": "a"}]})"), "finding 1 has no text");
}

TEST_CASE("a cached result holds until something that the parse could see changes") {
  const TemporaryFolder folder;
  const std::string header = folder.write("second/lib/a.h", "int a;");
  folder.write("first/lib/notes.txt", "");
  model::Source source{.path = folder.write("src/a.cu", ""), .text = "#include <lib/a.h>"};
  source.options.arguments = {"-I" + folder.path("first"), "-I" + folder.path("second")};
  model::Analysis analysis{.diagnostics = {{.message = "kept"}},
                           .dependencies = {{header, *stampOf(header)}},
                           .absentPaths = {folder.path("first/lib/a.h")}};
  const ResultCache::Subject subject{source};
  const auto holds = [&] {
    return ResultCache().load(subject).value_or(model::Analysis()).diagnostics ==
           analysis.diagnostics;
  };
  ResultCache().store(subject, analysis);
  REQUIRE(holds());

  SECTION("build products and new times change nothing") {
    folder.write("src/a.o", "");
    std::filesystem::last_write_time(header, {});
    CHECK(holds());
  }
  SECTION("a header's bytes, even at the same size and time") {
    const auto time = std::filesystem::last_write_time(header);
    folder.write("second/lib/a.h", "int b;");
    std::filesystem::last_write_time(header, time);
    CHECK_FALSE(holds());
  }
  SECTION("a header that hides another") {
    folder.write("first/lib/a.h", "");
    CHECK_FALSE(holds());
  }
  SECTION("flags") {
    source.options.arguments.emplace_back("-DX");
    CHECK_FALSE(holds());
  }
  SECTION("a parse that missed an include is not kept") {
    source.text += ' ';
    analysis.missesInclude = true;
    ResultCache().store(subject, analysis);
    CHECK_FALSE(holds());
  }
  SECTION("nor is one whose header has changed since") {
    folder.write("second/lib/a.h", "int longer;");
    ResultCache().store(subject, analysis);
    CHECK_FALSE(holds());
  }
}

} // namespace
} // namespace cudals::cli::check
