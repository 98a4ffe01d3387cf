#include "syntax.h"

#include "lists.h"

#include "cudals/text/strings.h"

namespace cudals::project::cmake {
namespace {

using llvm::StringRef;

/// Takes `[==[…]==]` off the front of `text`, and returns what is inside.
std::optional<StringRef> takeBracket(StringRef& text) {
  if (!text.starts_with("["))
    return std::nullopt;
  const StringRef equals = text.drop_front().take_while([](char c) { return c == '='; });
  if (!text.substr(equals.size() + 1).starts_with("["))
    return std::nullopt;
  const auto [inside, after] = text.substr(equals.size() + 2).split("]" + equals.str() + "]");
  text = after;
  return inside;
}

void skipSpaceAndComments(StringRef& text) {
  for (text = text.ltrim(); text.consume_front("#"); text = text.ltrim())
    if (!takeBracket(text))
      text = text.substr(text.find_first_of("\r\n"));
}

/// The offset of the quote that closes the one at `open`.
std::size_t closingQuote(StringRef text, std::size_t open) {
  std::size_t at = open + 1;
  for (; at < text.size() && text[at] != '"'; ++at)
    at += text[at] == '\\' ? 1 : 0;
  return at;
}

Argument takeArgument(StringRef& text) {
  if (const std::optional<StringRef> inside = takeBracket(text))
    return {inside->str(), Argument::Form::Bracketed};
  if (text.starts_with("\"")) {
    const std::size_t end = closingQuote(text, 0);
    return {std::exchange(text, text.substr(end + 1)).slice(1, end).str(), Argument::Form::Quoted};
  }
  std::size_t end = 0;
  for (; end < text.size() && !llvm::isSpace(text[end]) && !StringRef("()#").contains(text[end]);
       ++end)
    end = text[end] == '\\' ? end + 1 : text[end] == '"' ? closingQuote(text, end) : end;
  end = std::max<std::size_t>(end, 1);
  return {std::exchange(text, text.substr(end)).take_front(end).str()};
}

void linkBlocks(std::vector<Command>& commands) {
  std::vector<std::size_t> open;
  for (std::size_t index = 0; index < commands.size(); ++index) {
    const std::string& name = commands[index].name;
    const bool isClause = (name == "else" || name == "elseif") && !open.empty();
    if (isClause || (!open.empty() && isListed(name, "endif endforeach endwhile endfunction "
                                                     "endmacro"))) {
      commands[open.back()].length = index - open.back();
      open.pop_back();
    }
    if (isClause || isListed(name, "if foreach while function macro"))
      open.push_back(index);
  }
  for (const std::size_t index : open)
    commands[index].length = commands.size() - index;
}

} // namespace

std::vector<Command> parseScript(StringRef text) {
  std::vector<Command> commands;
  for (skipSpaceAndComments(text); !text.empty(); skipSpaceAndComments(text)) {
    const StringRef name = text.take_while(text::isWordCharacter);
    text = text.drop_front(std::max<std::size_t>(name.size(), 1)).ltrim();
    if (name.empty() || !text.consume_front("("))
      continue;
    Command& command = commands.emplace_back(name.lower());
    int depth = 1;
    for (skipSpaceAndComments(text); !text.empty(); skipSpaceAndComments(text)) {
      depth += text.starts_with("(") - text.starts_with(")");
      Argument argument = takeArgument(text);
      if (depth == 0)
        break;
      command.arguments.push_back(std::move(argument));
    }
  }
  linkBlocks(commands);
  return commands;
}

} // namespace cudals::project::cmake
