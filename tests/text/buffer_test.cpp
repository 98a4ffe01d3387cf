#include "cudals/text/buffer.h"
#include "cudals/text/uri.h"
#include "helpers/catch.h"
#include "helpers/marked_text.h"

#include <numeric>
#include <random>
#include <span>

namespace cudals::text {
namespace {

constexpr std::array kEncodings = {PositionEncoding::Utf8, PositionEncoding::Utf16,
                                   PositionEncoding::Utf32};

/// Text as an editor holds it, which counts positions on its own.
struct EditorText {
  std::vector<std::string> characters;

  static EditorText random(std::mt19937& random, unsigned longest) {
    static const std::vector<std::string> alphabet = {"a",  "b",    " ", "\t", "\n",
                                                      "\r", "\r\n", "é", "漢", "😀"};
    EditorText text;
    for (unsigned count = random() % longest; count > 0; --count)
      text.characters.push_back(alphabet[random() % alphabet.size()]);
    text.joinLineEnds();
    return text;
  }

  void joinLineEnds() {
    for (std::size_t at = 1; at < characters.size(); ++at) {
      if (characters[at - 1] == "\r" && characters[at] == "\n") {
        characters[at - 1] = "\r\n";
        characters.erase(characters.begin() + static_cast<std::ptrdiff_t>(at));
      }
    }
  }

  std::string text() const {
    return std::accumulate(characters.begin(), characters.end(), std::string());
  }

  Position before(std::size_t index, PositionEncoding encoding) const {
    Position position;
    for (const std::string& character : std::span(characters).first(index)) {
      if (character[0] == '\n' || character[0] == '\r')
        position = {position.line + 1, 0};
      else if (encoding == PositionEncoding::Utf8)
        position.column += static_cast<int>(character.size());
      else
        position.column += encoding == PositionEncoding::Utf16 && character.size() == 4 ? 2 : 1;
    }
    return position;
  }
};

TEST_CASE("positions round-trip in every encoding") {
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  for (int round = 0; round < 100; ++round) {
    const EditorText editor = EditorText::random(random, 40);
    const Buffer buffer(editor.text());
    for (std::size_t index = 0; index <= editor.characters.size(); ++index) {
      for (const PositionEncoding encoding : kEncodings) {
        const Position ours = editor.before(index, PositionEncoding::Utf8);
        REQUIRE(buffer.encode(ours, encoding) == editor.before(index, encoding));
        REQUIRE(buffer.decode(editor.before(index, encoding), encoding) == ours);
      }
    }
  }
}

TEST_CASE("incremental edits equal a full replacement") {
  std::seed_seq seed{2};
  std::mt19937 random(seed);
  for (const PositionEncoding encoding : kEncodings) {
    EditorText editor;
    auto buffer = std::make_shared<const Buffer>("");
    for (int round = 0; round < 500; ++round) {
      std::vector<std::string>& characters = editor.characters;
      const std::size_t start = random() % (characters.size() + 1);
      const std::size_t end = std::min<std::size_t>(start + random() % 6, characters.size());
      const EditorText typed = EditorText::random(random, 7);
      const auto before = std::exchange(
          buffer, buffer->replaced({buffer->decode(editor.before(start, encoding), encoding),
                                    buffer->decode(editor.before(end, encoding), encoding)},
                                   typed.text()));
      characters.insert(characters.erase(characters.begin() + start, characters.begin() + end),
                        typed.characters.begin(), typed.characters.end());
      editor.joinLineEnds();
      REQUIRE(buffer->text() == editor.text());

      const Change change = Change::between(*before, *buffer);
      const std::string_view inserted =
          buffer->lines().slice({change.replaced.start, change.newEnd});
      REQUIRE(before->replaced(change.replaced, inserted)->text() == buffer->text());
    }
  }
}

TEST_CASE("positions outside the text, or inside a character, move back") {
  const Buffer buffer("a😀b\r\nc");
  CHECK(buffer.decode({0, 2}, PositionEncoding::Utf16) == Position{0, 1});
  CHECK(buffer.decode({0, 3}, PositionEncoding::Utf8) == Position{0, 1});
  CHECK(buffer.decode({0, 99}, PositionEncoding::Utf32) == Position{0, 6});
  CHECK(buffer.decode({99, 0}, PositionEncoding::Utf16) == Position{1, 1});
  CHECK(buffer.encode({0, 99}, PositionEncoding::Utf16) == Position{0, 4});
}

TEST_CASE("a byte order mark counts only for the editor") {
  const auto buffer = Buffer("\uFEFFab\ncd").replaced({{0, 0}, {0, 1}}, "x");
  CHECK(buffer->text() == "xb\ncd");
  CHECK(buffer->encode({0, 1}, PositionEncoding::Utf16) == Position{0, 2});
  CHECK(buffer->decode({0, 4}, PositionEncoding::Utf8) == Position{0, 1});
  CHECK(buffer->encode({1, 1}, PositionEncoding::Utf16) == Position{1, 1});
}

TEST_CASE("a range follows its text, unless the change touches it") {
  auto follows = [](const char* before, const char* after) {
    const testing::MarkedText old(before), now(after);
    const auto moved = Change::between(Buffer(old.text()), Buffer(now.text())).move(old.range());
    return now.ranges().empty() ? !moved : moved == now.range();
  };
  CHECK(follows("a [[b]] c", "xx\na [[b]] c"));
  CHECK(follows("a [[b]] c", "a\n\t [[b]] c"));
  CHECK(follows("a [[b]] c", "a [[b]] d"));
  CHECK(follows("x\n[[int a]];", "x\nint b;\n[[int a]];"));
  CHECK(follows("x\n  int b;\n  [[int a]];", "x\n  [[int a]];"));
  CHECK(follows("a [[b]] c", "a bb c"));
  CHECK(follows("a [[b c]]", "a b + c"));
}

TEST_CASE("paths survive the trip through a URI") {
  for (const char* path : {"/a/b.cu", "/a b/100%/#1?.cu", "/größe/😀%41.cu", "/\xFF"})
    CHECK(pathFromUri(uriFromPath(path)) == path);
  CHECK(uriFromPath("/a b/é#.cu") == "file:///a%20b/%C3%A9%23.cu");
  for (const char* uri : {"file:/a/b c", "FILE://localhost/a/b%20c", "file:///a/./x/..//b%20c",
                          "file:////a/b%20c", "file:////x/../../a/b%20c"})
    CHECK(pathFromUri(uri) == "/a/b c");
  for (const char* uri : {"untitled:1", "file://host/a", "file:a", "file:///a%00b"})
    CHECK_FALSE(pathFromUri(uri));
}

} // namespace
} // namespace cudals::text
