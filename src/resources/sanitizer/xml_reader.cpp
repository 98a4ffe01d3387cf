#include "cudals/resources/sanitizer_report.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/ConvertUTF.h>

// A conforming XML parser would refuse what we must read: a report that is cut off, or that a log
// has indented and interleaved. The format has only elements and text.
namespace cudals::resources::sanitizer {
namespace {

using llvm::StringRef;

struct Element {
  StringRef name;
  /// With its entities.
  StringRef content;
  std::vector<Element> children;

  /// The first child of that name, or an empty element.
  const Element& operator[](StringRef child) const {
    static const Element kNone;
    const auto found = std::ranges::find(children, child, &Element::name);
    return found == children.end() ? kNone : *found;
  }
  bool exists() const { return !name.empty(); }
  std::string text() const;
};

std::string decodedEntity(StringRef entity) {
  const bool isHex = entity.consume_front("#x");
  unsigned code = 0;
  std::array<char, UNI_MAX_UTF8_BYTES_PER_CODE_POINT> bytes{};
  char* end = bytes.data();
  if ((isHex || entity.consume_front("#")) && llvm::to_integer(entity, code, isHex ? 16 : 10) &&
      llvm::ConvertCodePointToUTF8(code, end))
    return {bytes.data(), end};
  return llvm::StringSwitch<const char*>(entity)
      .Case("lt", "<")
      .Case("gt", ">")
      .Case("amp", "&")
      .Case("quot", "\"")
      .Case("apos", "'")
      .Default("");
}

std::string Element::text() const {
  StringRef rest = content.trim();
  if (rest.consume_front("<![CDATA["))
    return rest.split("]]>").first.str();
  std::string text;
  for (std::size_t at = rest.find('&'); at != StringRef::npos; at = rest.find('&')) {
    text += rest.take_front(at);
    rest = rest.substr(at + 1);
    const StringRef entity = rest.take_front(10).split(';').first;
    const std::string character = decodedEntity(entity);
    text += character.empty() ? "&" : character;
    rest = rest.substr(character.empty() ? 0 : entity.size() + 1);
  }
  return text + rest.str();
}

/// Reads the children of the element whose start tag `text` follows, and its end tag. An element
/// that is never closed has no content, since that could be any part of a number.
void readChildren(StringRef& text, Element& parent, int depth) {
  constexpr int kDeepest = 16;
  const StringRef start = text;
  while (true) {
    text = text.substr(text.find('<'));
    if (text.starts_with("<![CDATA[") || text.starts_with("<!--")) {
      text = text.split(text.starts_with("<!--") ? "-->" : "]]>").second;
      continue;
    }
    const std::size_t close = text.find('>');
    if (close == StringRef::npos) {
      text = {};
      return;
    }
    const StringRef tag = text.slice(1, close);
    const StringRef content = start.drop_back(text.size());
    text = text.substr(close + 1);
    if (tag.starts_with("/")) {
      parent.content = content;
      return;
    }
    if (depth == kDeepest)
      continue;
    Element& child =
        parent.children.emplace_back(Element{tag.rtrim('/').take_until(llvm::isSpace)});
    if (!tag.ends_with("/"))
      readChildren(text, child, depth + 1);
  }
}

Frame frameOf(const Element& element) {
  Frame frame{element["func"].text(), element["path"].text()};
  if (!llvm::to_integer(element["line"].text(), frame.line, 10) || frame.line < 1)
    frame.path.clear();
  return frame;
}

std::vector<Frame> framesOf(const Element& stack) {
  std::vector<Frame> frames;
  for (const Element& frame : stack.children)
    if (frame.name == "frame")
      frames.push_back(frameOf(frame));
  return frames;
}

/// The coordinates `name` of an element, or of its `who`.
std::string coordinatesOf(const Element& element, StringRef name) {
  const Element& index = element[name].exists() ? element[name] : element["who"][name];
  if (!index["z"].exists())
    return "";
  return fmt::format("({},{},{})", index["x"].text(), index["y"].text(), index["z"].text());
}

/// A record is itself the access of a plain fault. A race holds its accesses, each with a `where`.
void collectAccesses(const Element& element, Record& record) {
  const Element& where = element["where"];
  if (where.exists() || element["deviceStack"].exists()) {
    const Element& direction = element[element["access"].exists() ? "access" : "direction"];
    Access access{StringRef(direction.text()).lower(), coordinatesOf(element, "threadIdx"),
                  framesOf(element["deviceStack"])};
    if (Frame top = frameOf(where);
        where.exists() && (access.stack.empty() || access.stack.front() != top))
      access.stack.insert(access.stack.begin(), std::move(top));
    record.accesses.push_back(std::move(access));
    if (std::uint32_t hazards = 0; llvm::to_integer(element["count"].text(), hazards, 10))
      record.hazards += hazards;
  }
  if (record.block.empty())
    record.block = coordinatesOf(element, "blockIdx");
  for (const Element& child : element.children)
    collectAccesses(child, record);
}

model::Severity severityOf(const Element& record) {
  const std::string level = StringRef(record["level"].text()).lower();
  if (level.starts_with("warn") || record["kind"].text() == "UnusedMemory")
    return model::Severity::Warning;
  return level.starts_with("info") ? model::Severity::Information : model::Severity::Error;
}

/// The record's heading, as the text format has it.
std::string titleOf(const Element& record) {
  const std::string kind = record["kind"].text();
  const Element& what = record["what"];
  const std::string text = what[what["text"].exists() ? "text" : "exception"].text();
  if (kind == "Synccheck" && what["type"].exists())
    return fmt::format("{} detected. {}", text, what["type"].text());
  StringRef title = StringRef(text).rtrim(" .:");
  title.consume_back(" is " + what["error"].text());
  return title.empty() ? kind : title.str();
}

void addRecord(const Element& element, int line, Report& report) {
  const std::string kind = element["kind"].text();
  const Element& what = element["what"];
  if (what["text"].content.empty() && what.content.empty())
    return report.addGap("one of its records could not be read");
  Record record{.severity = severityOf(element), .title = titleOf(element), .reportLine = line};
  if (kind == "SyncLog" && !StringRef(record.title).contains_insensitive("deadlock"))
    return;
  collectAccesses(element, record);
  for (const Element& child : element.children)
    if (child.name.starts_with("host") && child.name.ends_with("Stack"))
      record.hostStacks.push_back({child["saveLocation"].text(), framesOf(child)});
  if (const std::string address = what["address"].text();
      !address.empty() && !StringRef(record.title).contains(address))
    record.detail = "Address " + address;
  if (const std::string error = what["error"].text();
      !record.detail.empty() && !StringRef(record.title).contains(error))
    record.detail += " is " + error;
  if (kind == "Sanitizer" && record.accesses.empty())
    report.remark(std::move(record.title), record.severity == model::Severity::Error);
  else
    report.add(std::move(record));
}

} // namespace

Report readXmlReport(std::string_view text) {
  constexpr StringRef kRecord = "<record>";
  StringRef rest = text;
  Report report;
  report.isRecognized = rest.contains("<ComputeSanitizerOutput");
  report.isComplete =
      rest.contains("</ComputeSanitizerOutput>") || rest.contains("<ComputeSanitizerOutput/>");
  int line = 0;
  for (std::size_t at = rest.find(kRecord); at != StringRef::npos; at = rest.find(kRecord)) {
    line += static_cast<int>(rest.take_front(at).count('\n'));
    rest = rest.substr(at + kRecord.size());
    // A damaged record must not swallow the next.
    StringRef body = rest.take_front(rest.find(kRecord));
    Element record;
    readChildren(body, record, 0);
    addRecord(record, line, report);
  }
  return report;
}

} // namespace cudals::resources::sanitizer
