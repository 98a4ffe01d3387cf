#include "located_json.h"

#include "cudals/support/json.h"
#include "cudals/text/decoding.h"

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

#include <iterator>

namespace cudals::project {
namespace {

constexpr std::size_t kMaxNesting = 64;

void blankTrailingCommas(std::string& text) {
  char* comma = nullptr;
  char* const end = text.data() + text.size();
  for (char* at = text.data(); at < end; ++at) {
    if (*at == '/' && (at[1] == '/' || at[1] == '*')) {
      const std::size_t offset = at - text.data();
      const std::size_t close =
          at[1] == '/' ? text.find_first_of("\r\n", offset) : text.find("*/", offset + 2);
      if (close == std::string::npos)
        return;
      at = text.data() + close + (at[1] == '*' ? 1 : 0);
    } else if (*at == '"') {
      for (++at; at < end && *at != '"'; ++at)
        at += *at == '\\' && at + 1 < end ? 1 : 0;
      if (at == end)
        return;
      comma = nullptr;
    } else if (*at != ' ' && *at != '\t' && *at != '\r' && *at != '\n') {
      if ((*at == ']' || *at == '}') && comma != nullptr)
        *comma = ' ';
      comma = *at == ',' ? at : nullptr;
    }
  }
}

/// The parser's progress: the line of the last character that was not white space.
struct Progress {
  int line = 0;
  int pendingLines = 0;
};

/// The parser tells no positions, so it reads through an iterator that counts lines.
struct CountingIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char* at = nullptr;
  Progress* progress = nullptr;

  reference operator*() const { return *at; }
  bool operator==(const CountingIterator& other) const { return at == other.at; }
  CountingIterator& operator++() {
    if (*at == '\n' || *at == '\r') {
      progress->pendingLines += *at == '\n' || at[1] != '\n' ? 1 : 0;
    } else if (progress->pendingLines > 0 && *at != ' ' && *at != '\t') {
      progress->line += progress->pendingLines;
      progress->pendingLines = 0;
    }
    ++at;
    return *this;
  }
};

class TreeBuilder final : public nlohmann::json_sax<Json> {
public:
  Progress progress;
  JsonNode root;
  std::string error;

  bool null() override { return add(JsonNode::Kind::Other); }
  bool boolean(bool /*value*/) override { return null(); }
  bool number_integer(number_integer_t /*value*/) override { return null(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return null(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return null(); }
  bool binary(binary_t& /*value*/) override { return null(); }
  bool string(string_t& value) override { return add(JsonNode::Kind::String, value); }
  bool start_object(std::size_t /*size*/) override { return add(JsonNode::Kind::Object); }
  bool start_array(std::size_t /*size*/) override { return add(JsonNode::Kind::Array); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open_.pop_back();
    return true;
  }
  bool key(string_t& value) override {
    open_.back()->children.push_back({.line = progress.line, .key = value});
    return true;
  }
  bool parse_error(std::size_t /*offset*/, const std::string& /*token*/,
                   const nlohmann::detail::exception& exception) override {
    const auto [whole, cause] = llvm::StringRef(exception.what()).split(" - ");
    error = "not valid JSON: " + (cause.empty() ? whole : cause).split("; last read").first.str();
    return false;
  }

private:
  bool add(JsonNode::Kind kind, const std::string& text = {}) {
    if (!open_.empty() && open_.back()->kind == JsonNode::Kind::Array)
      open_.back()->children.push_back({.line = progress.line});
    JsonNode& node = open_.empty() ? root : open_.back()->children.back();
    node.kind = kind;
    node.text = text;
    if (kind == JsonNode::Kind::Array || kind == JsonNode::Kind::Object)
      open_.push_back(&node);
    if (open_.size() > kMaxNesting)
      error = fmt::format("the JSON nests deeper than the limit of {} levels", kMaxNesting);
    return error.empty();
  }

  std::vector<JsonNode*> open_;
};

} // namespace

const JsonNode* JsonNode::find(std::string_view name) const {
  for (const JsonNode& child : children)
    if (child.key == name)
      return &child;
  return nullptr;
}

std::string JsonNode::textOf(std::string_view name) const {
  const JsonNode* member = find(name);
  return member != nullptr ? member->text : "";
}

std::optional<JsonNode> parseLocatedJson(std::string text, const std::string& path,
                                         std::vector<Problem>& problems) {
  text = text::settingsAsUtf8(std::move(text));
  blankTrailingCommas(text);
  TreeBuilder builder;
  if (Json::sax_parse(CountingIterator{text.data(), &builder.progress},
                      CountingIterator{text.data() + text.size(), &builder.progress}, &builder,
                      Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true))
    return std::move(builder.root);
  problems.push_back({path, builder.progress.line, builder.error, /*isBreaking=*/true});
  return std::nullopt;
}

} // namespace cudals::project
