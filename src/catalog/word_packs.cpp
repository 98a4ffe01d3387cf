#include "cudals/catalog/entry_files.h"
#include "cudals/support/json.h"
#include "cudals/text/line_index.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <map>
#include <sstream>

namespace cudals::catalog {
namespace {

using llvm::StringRef;

constexpr int kFormatVersion = 1;
constexpr std::size_t kMaxProblems = 20;
constexpr int kMaxNesting = 64;

/// Whether `name` is a C++ identifier, perhaps qualified.
bool isName(StringRef name) {
  return std::ranges::all_of(llvm::to_vector(llvm::split(name, "::")), [](StringRef part) {
    return !part.empty() && !llvm::isDigit(part.front()) && std::ranges::all_of(part, [](char c) {
      return llvm::isAlnum(c) || c == '_' || c == '$' || !llvm::isASCII(c);
    });
  });
}

class PackReader {
public:
  PackReader(const std::string& path, StringRef text) : path_(path), text_(text), lines_(text) {
    defaults_.pack = llvm::sys::path::stem(path);
  }

  EntryFile read() {
    if (looksLikeJson())
      readJson();
    else if (llvm::Regex(R"([A-Za-z0-9_] *\[[^]]*\][[:blank:]]*=)", llvm::Regex::Newline)
                 .match(withoutComments()))
      readTable();
    else
      readList();
    if (file_.entries.empty() && file_.problems.empty())
      report(0, "the word pack lists no names");
    return std::move(file_);
  }

private:
  void report(int line, std::string message) {
    if (file_.problems.size() < kMaxProblems)
      file_.problems.push_back({path_, line, std::move(message)});
  }

  /// Null, with a report, if `name` is none.
  Entry* add(int line, StringRef name, StringRef explanation = {}) {
    if (!isName(name)) {
      report(line, name.size() > 80 ? "expected a name of C++"
                                    : fmt::format(R"("{}" is not a name of C++)", name.str()));
      return nullptr;
    }
    Entry& entry = file_.entries.emplace_back(defaults_);
    entry.name = name;
    if (!explanation.empty())
      entry.explanation = explanation;
    return &entry;
  }

  /// The text with comments blanked, so that offsets and lines still hold.
  std::string withoutComments() const {
    std::string code = text_.str();
    for (std::size_t at = 0; at < code.size(); ++at) {
      const StringRef rest = text_.drop_front(at);
      std::size_t length = 0;
      if (rest.starts_with("//") || rest.starts_with("#"))
        length = std::min(rest.find_first_of("\r\n"), rest.size());
      else if (rest.starts_with("/*"))
        length = std::min(std::min(rest.find("*/", 2), rest.size()) + 2, rest.size());
      else if (rest.starts_with("\""))
        at += std::min(rest.find_first_of("\"\r\n", 1), rest.size());
      for (std::size_t i = at; i < at + length; ++i)
        code[i] = code[i] == '\n' || code[i] == '\r' ? code[i] : ' ';
      at += std::max<std::size_t>(length, 1) - 1;
    }
    return code;
  }

  /// The words of the comment that `text` starts with, if it does.
  static StringRef commentIn(StringRef text) {
    text = text.trim();
    if (text.consume_front("/*"))
      return text.split("*/").first.ltrim("*!<").trim();
    return text.starts_with("//") || text.starts_with("#") ? text.ltrim("/#!<").trim() : "";
  }

  bool looksLikeJson() const {
    const std::string code = withoutComments();
    const StringRef start = StringRef(code).ltrim();
    return start.starts_with("{") || start.starts_with("[") ||
           StringRef(path_).ends_with_insensitive(".json");
  }

  void readList() {
    const std::string code = withoutComments();
    const text::LineIndex codeLines(code);
    for (int line = 0; line < lines_.lineCount(); ++line) {
      const StringRef content = StringRef(codeLines.line(line)).rtrim();
      const StringRef comment = commentIn(lines_.line(line).substr(content.size()));
      const auto [names, columns] = content.ltrim().split('\t');
      std::string explanation = columns.empty() ? comment.str() : columns.trim().str();
      std::ranges::replace(explanation, '\t', ' ');
      for (const StringRef name : llvm::split(names, ','))
        if (!name.trim().empty())
          add(line, name.trim(), explanation);
    }
  }

  /// Any other C between the rows is passed over.
  void readTable() {
    const llvm::Regex row(R"(\[([^][]*)\][[:space:]]*=)");
    const llvm::Regex nothing("^ *(0|NULL|nullptr) *[;,]");
    const llvm::Regex value(R"re(^[[:space:]]*(\([^)]*\))? *"([^"]*)"[[:space:]]*[;,}])re");
    const std::string code = withoutComments();
    const text::LineIndex codeLines(code);
    for (int line = 0; line < lines_.lineCount(); ++line) {
      llvm::SmallVector<StringRef, 3> parts;
      for (StringRef rest = codeLines.line(line); row.match(rest, &parts);) {
        const StringRef constant = parts[1].trim();
        rest = rest.drop_front(parts[0].end() - rest.begin());
        // The value may stand on the next line.
        const StringRef after = StringRef(code).substr(rest.begin() - code.data(), 1000);
        if (after.starts_with("=") || after.ltrim().starts_with("{") || nothing.match(after))
          continue;
        if (!value.match(after, &parts) || parts[2].find_first_of("\r\n") != StringRef::npos) {
          report(line, R"(expected table[CONSTANT] = "name";)");
          continue;
        }
        const StringRef tail = text_.drop_front(parts[0].end() - code.data());
        std::string explanation = commentIn(tail.take_front(tail.find_first_of("\r\n"))).str();
        if (!explanation.empty())
          explanation += llvm::isAlnum(explanation.back()) ? ". " : " ";
        add(line, parts[2], fmt::format("{}Its constant is `{}`.", explanation, constant.str()));
      }
    }
  }

  /// Parses the text, noting the line of each key of the root and of each value just below one.
  std::optional<Json> parseJson() {
    std::istringstream stream(text_.str());
    std::string key;
    const auto note = [&](int depth, Json::parse_event_t event, Json& parsed) {
      using Event = Json::parse_event_t;
      if (depth >= kMaxNesting)
        throw std::length_error(
            fmt::format("the JSON is nested deeper than the limit of {} levels", kMaxNesting));
      // The parser searches a list for each object that it adds, so this pass keeps no value.
      const bool goesOn =
          event == Event::key || event == Event::object_start || event == Event::array_start;
      if (depth > 2)
        return goesOn;
      // The lexer is one character past a number, and at the end of anything else.
      const std::size_t offset = stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
      const int line = lines_.positionOf(offset - 1).line;
      if (event == Event::key && depth == 1)
        keyLines_[key = parsed.get<std::string>()] = line;
      else if (event != Event::key && event != Event::object_end && event != Event::array_end &&
               depth == (keyLines_.empty() ? 1 : 2))
        itemLines_[key].push_back(line);
      return goesOn;
    };
    try {
      std::ignore = Json::parse(stream, note, true, /*ignore_comments=*/true);
      return Json::parse(text_.begin(), text_.end(), nullptr, true, /*ignore_comments=*/true);
    } catch (const std::length_error& error) {
      report(0, error.what());
    } catch (const Json::parse_error& error) {
      const StringRef reason =
          StringRef(error.what()).split(": ").second.split("; last read").first;
      report(lines_.positionOf(std::max<std::size_t>(error.byte, 1) - 1).line,
             "invalid JSON: " + reason.str());
    } catch (const Json::exception& error) {
      report(0, "invalid JSON: " + StringRef(error.what()).split("] ").second.str());
    }
    return std::nullopt;
  }

  void readJson() {
    const std::optional<Json> root = parseJson();
    if (!root)
      return;
    if (root->is_array()) {
      readItems(*root, "");
      return;
    }
    if (root->contains("name") && root->at("name").is_string())
      defaults_.pack = root->at("name");
    if (root->contains("entries"))
      readOwnFormat(*root);
    else if (root->contains("words"))
      readItems(root->at("words"), "words");
    else
      report(0, R"(expected an object with "entries" or "words")");
  }

  void readOwnFormat(const Json& root) {
    if (root.value("version", Json()) != kFormatVersion) {
      report(
          keyLines_["version"],
          fmt::format(R"("version" must be {}, the one that this cudals reads)", kFormatVersion));
      return;
    }
    for (const auto& [key, line] : keyLines_)
      if (!llvm::is_contained<StringRef>(
              {"$schema", "version", "name", "description", "defaults", "entries"}, key))
        report(line, fmt::format(R"(unknown field "{}")", key));
    if (root.contains("defaults"))
      setFields(defaults_, root.at("defaults"), keyLines_["defaults"]);
    readItems(root.at("entries"), "entries");
  }

  void readItems(const Json& items, const std::string& key) {
    if (!items.is_array()) {
      report(keyLines_[key], fmt::format(R"("{}" must be an array)", key));
      return;
    }
    const std::vector<int>& lines = itemLines_[key];
    for (std::size_t i = 0; i < items.size(); ++i) {
      // If the key is repeated, its last array is the one that counts.
      const int line = lines.at(lines.size() - items.size() + i);
      const Json& item = items[i];
      if (item.is_string())
        add(line, item.get<std::string>());
      else if (!item.contains("name") || !item.at("name").is_string())
        report(line, R"(expected a name, or an object with a "name")");
      else if (Entry* entry = add(line, item.at("name").get<std::string>()))
        setFields(*entry, item, line);
    }
  }

  void setFields(Entry& entry, const Json& fields, int line) {
    if (!fields.is_object()) {
      report(line, "expected an object");
      return;
    }
    for (const auto& [key, value] : fields.items()) {
      if (key == "name" && !entry.name.empty())
        continue;
      if (key == "api" || key == "scope" || key == "name")
        report(line, fmt::format(R"(unknown field "{}")", key));
      else if (!value.is_string())
        report(line, fmt::format(R"("{}" must be a string)", key));
      else if (key == "status" && value == "invented")
        report(line, R"("status" must be current, deprecated or removed)");
      else if (const cudals::Status status = setField(entry, key, value.get<std::string>());
               !status)
        report(line, status.error().message);
    }
  }

  std::string path_;
  StringRef text_;
  text::LineIndex lines_;
  Entry defaults_;
  std::map<std::string, int> keyLines_;
  std::map<std::string, std::vector<int>> itemLines_;
  EntryFile file_;
};

} // namespace

EntryFile parsePack(const std::string& path, std::string_view text) {
  // A list that was copied from a web page has no-break spaces, which would join the names.
  const std::string spaced = llvm::join(llvm::split(text, "\u00A0"), " ");
  return PackReader(path, spaced).read();
}

} // namespace cudals::catalog
