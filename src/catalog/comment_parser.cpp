#include "cudals/catalog/documentation.h"
#include "cudals/text/strings.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <algorithm>

namespace cudals::catalog {
namespace {

using llvm::StringRef;
using text::isWordCharacter;
using Block = Documentation::Block;

/// The comment's lines without `//`, `/*`, `*/`, leading stars and rules of punctuation.
std::string withoutMarkers(StringRef comment) {
  std::string text;
  bool inBlock = false;
  while (!comment.empty()) {
    StringRef line = comment.take_front(comment.find_first_of("\r\n"));
    comment = comment.drop_front(line.size());
    if (!comment.consume_front("\r\n"))
      comment = comment.substr(1);
    StringRef rest = line.ltrim();
    if (!inBlock && rest.starts_with("//")) {
      line = rest.ltrim('/');
      line.consume_front("!");
      line.consume_front("<");
    } else if (!inBlock && rest.consume_front("/*")) {
      inBlock = true;
      line = rest.starts_with("*/") ? rest : rest.ltrim('*');
      line.consume_front("!");
      line.consume_front("<");
    } else if (inBlock && rest.starts_with("*") && !rest.starts_with("*/")) {
      line = rest.drop_front();
    }
    line = line.rtrim();
    if (inBlock && (line.consume_back("*/") || line == "/")) {
      inBlock = false;
      line = line.rtrim("* ");
    }
    if (line.find_first_not_of("*/=-#_ \t") != StringRef::npos)
      text += line;
    text += '\n';
  }
  return text;
}

/// LaTeX as one would type it: `1/\sqrt{x}` becomes `1/√(x)`.
std::string plainFormula(StringRef formula) {
  std::string text;
  bool inFraction = false;
  while (!formula.empty()) {
    if (formula.consume_front("\\")) {
      const StringRef name = formula.take_while(llvm::isAlpha);
      formula = formula.substr(std::max<std::size_t>(name.size(), 1));
      inFraction = inFraction || name == "frac";
      text += llvm::StringSwitch<StringRef>(name)
                  .Case("pm", "±")
                  .Case("mp", "∓")
                  .Case("infty", "∞")
                  .Case("pi", "π")
                  .Case("Phi", "Φ")
                  .Case("Gamma", "Γ")
                  .Case("sqrt", "√")
                  .Case("times", "×")
                  .Case("cdot", "·")
                  .Case("neq", "≠")
                  .Cases({"le", "leq"}, "≤")
                  .Cases({"ge", "geq"}, "≥")
                  .Case("sum", "∑")
                  .Case("int", "∫")
                  .Case("lfloor", "⌊")
                  .Case("rfloor", "⌋")
                  .Case("lceil", "⌈")
                  .Case("rceil", "⌉")
                  .Cases({"frac", "left", "right", "operatorname", "text", "mathrm"}, "")
                  .Default(name);
      if (name == "pm" || name == "mp")
        formula = formula.ltrim();
    } else if (inFraction && formula.consume_front("}{")) {
      text += ")/(";
      inFraction = false;
    } else {
      const char c = formula.front();
      text += c == '{' ? '(' : c == '}' ? ')' : llvm::isSpace(c) ? ' ' : c;
      formula = formula.drop_front();
    }
  }
  return StringRef(text).trim().str();
}

std::string unindented(StringRef code) {
  std::size_t indent = StringRef::npos;
  for (const StringRef line : llvm::split(code, '\n'))
    indent = std::min(indent, line.find_first_not_of(" \t"));
  std::string text;
  for (const StringRef line : llvm::split(code, '\n'))
    (text += line.substr(indent)) += '\n';
  return StringRef(text).trim('\n').rtrim().str();
}

class CommentParser {
public:
  explicit CommentParser(StringRef text) : text_(text), rest_(text) {}

  Documentation parse() {
    startLine();
    while (!rest_.empty())
      step();
    flush();
    std::vector<Block>& details = result_.details;
    if (!details.empty() && details.front().kind == Block::Kind::Paragraph &&
        (result_.summary.empty() ||
         StringRef(details.front().text).rtrim('.') == StringRef(result_.summary).rtrim('.'))) {
      result_.summary = std::move(details.front().text);
      details.erase(details.begin());
    }
    return std::move(result_);
  }

private:
  /// Where the text being gathered belongs.
  enum class Section { Paragraph, Item, Summary, Parameter, Returns, Deprecation, Dropped };

  void step() {
    const bool wordStart = rest_.data() == text_.data() || !isWordCharacter(rest_.data()[-1]);
    const char c = rest_.front();
    if (rest_.consume_front("\n")) {
      startLine();
    } else if (llvm::isSpace(c)) {
      rest_ = rest_.drop_front();
      addSpace();
    } else if (c == '`' && rest_.substr(1).split('\n').first.contains('`')) {
      rest_ = rest_.drop_front();
      addCode(takeThrough("`"));
    } else if (wordStart && rest_.size() > 2 && rest_.starts_with("::") &&
               isWordCharacter(rest_[2]) && !StringRef(current_).ends_with(">")) {
      addCode(takeWord());
    } else if (!((c == '\\' || (c == '@' && wordStart)) && readCommand()) &&
               !(c == '<' && readTag())) {
      // A line break in the source leaves a space before the punctuation that follows a formula.
      if (StringRef(".,)").contains(c) && StringRef(current_).ends_with(" ") &&
          (rest_.size() == 1 || !llvm::isAlnum(rest_[1])))
        current_.pop_back();
      current_ += c == '`' ? '\'' : c;
      rest_ = rest_.drop_front();
    }
  }

  void startLine() {
    rest_ = rest_.ltrim(" \t");
    const StringRef afterNumber = rest_.drop_while(llvm::isDigit);
    if (rest_.starts_with("\n")) {
      // Doxygen's own headers often leave a blank line after a bare `\return`.
      if (!current_.empty() || section_ != Section::Returns)
        begin(Section::Paragraph);
    } else if (rest_.consume_front("```")) {
      takeThrough("\n");
      addCodeBlock(takeThrough("```"));
    } else if (rest_.consume_front("- ") || rest_.consume_front("* ") ||
               rest_.consume_front("-# ")) {
      startItem();
    } else if (afterNumber.size() < rest_.size() && afterNumber.starts_with(". ") &&
               (current_.empty() || section_ == Section::Item || current_.back() == ':')) {
      rest_ = afterNumber.drop_front(2);
      startItem();
    } else {
      addSpace();
    }
  }

  void startItem() {
    if (section_ == Section::Paragraph || section_ == Section::Item ||
        section_ == Section::Summary) {
      begin(Section::Item);
      return;
    }
    current_ = StringRef(current_).rtrim();
    if (!current_.empty())
      current_ += StringRef(".:,;").contains(current_.back()) ? " "
                  : StringRef(current_).contains(' ')         ? "; "
                                                              : ": ";
  }

  /// Reads the command that `rest_` starts with. One that Doxygen lacks is left as text.
  bool readCommand() {
    const StringRef start = rest_;
    rest_ = rest_.drop_front();
    if (rest_.consume_front("f$")) {
      current_ += plainFormula(takeThrough(start.front() == '@' ? "@f$" : "\\f$"));
      return true;
    }
    if (rest_.consume_front("f[")) {
      current_ += plainFormula(takeThrough(start.front() == '@' ? "@f]" : "\\f]"));
      return true;
    }
    if (rest_.consume_front("{") || rest_.consume_front("}"))
      return true;
    if (start.front() == '\\' && !rest_.empty() && StringRef("@&#<>%\\").contains(rest_.front())) {
      current_ += rest_.front();
      rest_ = rest_.drop_front();
      return true;
    }
    const StringRef name = rest_.take_while(isWordCharacter);
    rest_ = rest_.drop_front(name.size());
    if (readSectionCommand(name) || readInlineCommand(name) || readRegionCommand(name, start[0]))
      return true;
    rest_ = start;
    return false;
  }

  static bool isOneOf(StringRef name, std::initializer_list<StringRef> names) {
    return llvm::is_contained(names, name);
  }

  bool readSectionCommand(StringRef name) {
    if (isOneOf(name, {"brief", "short"})) {
      begin(Section::Summary);
    } else if (isOneOf(name, {"details", "par", "remark", "remarks", "notefnerr"}) ||
               name.starts_with("note_")) {
      // NVIDIA's Doxygen set-up expands its `note` aliases to text that the headers do not hold.
      begin(Section::Paragraph);
    } else if (isOneOf(name, {"param", "tparam"})) {
      begin(Section::Parameter);
      if (rest_.ltrim(' ').starts_with("["))
        takeThrough("]");
      result_.parameters.push_back({takeWord().str(), ""});
      rest_ = rest_.ltrim(" \t").ltrim("-:");
    } else if (isOneOf(name, {"return", "returns", "result", "retval"})) {
      begin(Section::Returns);
    } else if (name == "deprecated") {
      begin(Section::Deprecation);
    } else if (isOneOf(name, {"li", "arg"})) {
      startItem();
    } else if (isOneOf(name, {"note", "warning", "attention", "pre", "post", "throw", "throws",
                              "exception", "todo", "bug", "since", "invariant"})) {
      begin(Section::Paragraph);
      current_ = name.str() + (name == "pre" || name == "post" ? "condition: " : ": ");
      current_[0] = llvm::toUpper(current_[0]);
    } else if (isOneOf(name, {"sa", "see"}) && current_ == "Use ") {
      return true; // NVIDIA's headers use it as a link within this sentence.
    } else if (isOneOf(name, {"sa", "see", "author", "authors", "date", "version", "copyright"})) {
      begin(Section::Dropped);
    } else if (isOneOf(name, {"ingroup", "defgroup", "addtogroup", "file",    "name",
                              "fn",      "class",    "struct",     "typedef", "enum",
                              "def",     "var",      "namespace",  "section", "subsection",
                              "page",    "anchor",   "cond",       "endcond", "overload"})) {
      rest_ = rest_.substr(rest_.find('\n'));
    } else {
      return false;
    }
    return true;
  }

  bool readInlineCommand(StringRef name) {
    if (isOneOf(name, {"p", "c", "a"}) && (rest_.starts_with(" ") || rest_.starts_with("\n")) &&
        (current_.empty() || !llvm::isAlnum(current_.back()))) {
      addCode(takeWord());
    } else if (name == "link") {
      const StringRef target = takeWord().ltrim('#');
      const StringRef label = rest_.contains("endlink") ? takeThrough("endlink").drop_back() : "";
      addCode(label.trim().empty() ? target : label);
    } else if (isOneOf(name, {"ref", "copydoc", "copybrief"})) {
      const StringRef target = takeWord();
      if (rest_.ltrim().starts_with("\"")) {
        rest_ = rest_.ltrim().drop_front();
        current_ += llvm::join(llvm::split(takeThrough("\"").ltrim(':'), '\n'), "");
      } else {
        addCode(target);
      }
    } else if (isOneOf(name, {"b", "e", "em", "n", "hl", "link_sync_behavior"}) &&
               (rest_.empty() || llvm::isSpace(rest_.front()) || name.size() > 1)) {
      addSpace();
    } else {
      return false;
    }
    return true;
  }

  bool readRegionCommand(StringRef name, char introducer) {
    const std::string end = introducer + ("end" + name.str());
    if (name == "cuda_math_formula") {
      current_ += plainFormula(takeThrough("\\end_cuda_math_formula"));
    } else if (isOneOf(name, {"code", "verbatim"})) {
      if (rest_.starts_with("{."))
        takeThrough("}");
      addCodeBlock(takeThrough(end));
    } else if (isOneOf(name, {"internal", "xmlonly", "latexonly", "htmlonly", "dot"})) {
      if (rest_.contains(end))
        takeThrough(end);
    } else {
      return false;
    }
    return true;
  }

  /// Reads the HTML tag that `rest_` starts with. Other text in angle brackets is left as it is.
  bool readTag() {
    const StringRef tag = rest_.drop_front().ltrim('/');
    const StringRef name = tag.take_while(llvm::isAlnum);
    const StringRef after = tag.drop_front(name.size());
    const bool opens = !rest_.starts_with("</");
    if (!isOneOf(name, {"b", "i", "em", "strong", "small", "sup", "sub", "tt", "code", "pre", "ul",
                        "ol", "li", "p", "br", "table", "a"}) ||
        !(after.starts_with(">") || after.ltrim(' ').starts_with("/>") ||
          (isOneOf(name, {"a", "table"}) && after.split('>').first.contains('='))))
      return false;
    takeThrough(">");
    if (opens && (name == "tt" || name == "code"))
      addCode(takeThrough("</" + name.str() + ">"));
    else if (opens && name == "pre")
      addCodeBlock(takeThrough("</pre>"));
    else if (opens && name == "table")
      takeThrough("</table>");
    else if (opens && name == "li")
      startItem();
    else if (name == "p" || (!opens && (name == "ul" || name == "ol")))
      begin(Section::Paragraph);
    else if (opens && name == "sup")
      current_ += '^';
    else if (name == "br")
      addSpace();
    return true;
  }

  /// Consumes the text up to and including `end`, or all of it, and returns what precedes `end`.
  StringRef takeThrough(StringRef end) {
    StringRef taken;
    std::tie(taken, rest_) = rest_.split(end);
    return taken;
  }

  /// The next word with any brackets that it opens, without the sentence's punctuation.
  StringRef takeWord() {
    rest_ = rest_.ltrim();
    rest_.consume_front("::");
    std::size_t length = 0;
    for (int depth = 0; length < rest_.size() && rest_[length] != '\n'; ++length) {
      const char c = rest_[length];
      depth += static_cast<int>(c == '(' || c == '[') - static_cast<int>(c == ')' || c == ']');
      if (depth < 0 || c == '\\' || (depth == 0 && StringRef(" \t,;<\"'").contains(c)))
        break;
    }
    const StringRef word = rest_.take_front(length).rtrim(".:!?( ");
    rest_ = rest_.drop_front(word.size());
    return word;
  }

  void addSpace() {
    if (!current_.empty() && current_.back() != ' ' && current_.back() != '(')
      current_ += ' ';
  }

  void addCode(StringRef code) {
    std::string text = code.trim().str();
    std::erase(text, '`');
    std::ranges::replace(text, '\n', ' ');
    if (!text.empty())
      current_ += '`' + text + '`';
  }

  void addCodeBlock(StringRef code) {
    begin(Section::Paragraph);
    if (!code.trim().empty())
      result_.details.push_back({Block::Kind::Code, unindented(code)});
  }

  void begin(Section section) {
    flush();
    section_ = section;
  }

  void flush() {
    const std::string text = StringRef(current_).trim().str();
    current_.clear();
    const auto appendTo = [&text](std::string& target) {
      target += (target.empty() || text.empty() ? "" : " ") + text;
    };
    if (section_ == Section::Summary)
      appendTo(result_.summary);
    else if (section_ == Section::Parameter)
      appendTo(result_.parameters.back().text);
    else if (section_ == Section::Returns)
      appendTo(result_.returns);
    else if (section_ == Section::Deprecation)
      result_.deprecation = text;
    else if (section_ != Section::Dropped && !text.empty())
      result_.details.push_back(
          {section_ == Section::Item ? Block::Kind::Item : Block::Kind::Paragraph, text});
  }

  StringRef text_;
  StringRef rest_;
  Section section_ = Section::Paragraph;
  std::string current_;
  Documentation result_;
};

} // namespace

Documentation parseComment(std::string_view comment) {
  const std::string text = withoutMarkers(comment);
  return CommentParser(text).parse();
}

} // namespace cudals::catalog
