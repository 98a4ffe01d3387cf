#include "cudals/ptx/module.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace cudals::ptx {
namespace {

using llvm::ArrayRef;
using llvm::StringRef;
using Kind = Token::Kind;

/// Scopes that are nested deeper count as one, so that a name is found in bounded time.
constexpr std::size_t kDeepestScope = 64;
/// An address may hold a vector, and no operand has more levels than that.
constexpr int kDeepestOperand = 2;
/// How many declarations of one name in one scope are told apart.
constexpr std::size_t kMostNamesakes = 4;

bool isOneOf(const Token& token, StringRef characters) {
  return token.kind == Kind::Punctuation && characters.contains(token.text.front());
}

int nestingOf(const Token& token) {
  return static_cast<int>(isOneOf(token, "{[(")) - static_cast<int>(isOneOf(token, "}])"));
}

bool touch(const Token& left, const Token& right) {
  return left.text.end() == right.text.begin();
}

bool isSpace(StringRef word) {
  return llvm::is_contained({".reg", ".global", ".shared", ".const", ".local", ".param", ".tex"},
                            word);
}

bool isLinkage(StringRef word) {
  return llvm::is_contained({".visible", ".extern", ".weak", ".common"}, word);
}

bool endsValue(const Token& token) {
  return token.kind != Kind::Punctuation || isOneOf(token, "}]");
}

Operand::Kind kindOfNumber(StringRef number) {
  const bool isFloat =
      number.starts_with_insensitive("0f") || number.starts_with_insensitive("0d") ||
      (!number.starts_with_insensitive("0x") && number.find_first_of(".eE") != StringRef::npos);
  return isFloat ? Operand::Kind::Float : Operand::Kind::Integer;
}

class Reader {
public:
  explicit Reader(StringRef text) {
    module_.tokens = lex(text);
    tokens_ = module_.tokens;
    end_.text = text.drop_front(text.size());
  }

  Module read() && {
    module_.startsInside = !tokens_.empty() && startsInside();
    while (!atEnd())
      readStatement();
    while (!open_.empty())
      closeScope();
    return std::move(module_);
  }

private:
  struct OpenScope {
    int outer = 0;
    /// The place in `declarations` of the function whose body it is.
    std::optional<std::size_t> function;
  };

  bool atEnd() const { return next_ >= tokens_.size(); }
  const Token& peek(std::size_t ahead = 0) const {
    return next_ + ahead < tokens_.size() ? tokens_[next_ + ahead] : end_;
  }
  const Token& previous() const { return tokens_[next_ - 1]; }
  const Token& take() { return atEnd() ? end_ : tokens_[next_++]; }
  bool consume(StringRef spelling) {
    const bool found = peek().text == spelling;
    next_ += found ? 1 : 0;
    return found;
  }

  void fault(StringRef place, std::string message) {
    module_.faults.push_back({Fault::Kind::Syntax, place, std::move(message)});
  }

  bool atLabel() const { return peek().kind == Kind::Word && peek(1).text == ":"; }

  /// A register's name has no other dot than that of a selector.
  bool atMnemonic() const {
    return peek().kind == Kind::Word && llvm::isAlpha(peek().text.front()) &&
           peek(1).kind == Kind::Dotted && touch(peek(), peek(1)) &&
           !isSelector(peek(1).text.drop_front());
  }

  bool startsInside() const {
    const Token& first = peek();
    if (first.kind == Kind::Dotted)
      return !isSpace(first.text) && !isLinkage(first.text) &&
             !llvm::is_contained({".pragma", ".func", ".entry", ".version", ".loc"}, first.text);
    if (first.kind == Kind::Word)
      return !atLabel() && (first.text.starts_with('%') || peek(1).text == ",");
    return !isOneOf(first, "{}@#") ||
           (first.text == "{" && (peek(2).text == "," || peek(2).text == "}"));
  }

  void readStatement() {
    module_.endsInside = false;
    const Token& first = peek();
    if (consume("{")) {
      openScope();
    } else if (consume("}")) {
      closeScope();
    } else if (first.text == "#" || (first.text == "@" && peek(1).text == "@")) {
      module_.needsPreprocessor |=
          first.text == "#" && peek(1).text != "line" && peek(1).kind == Kind::Word;
      skipLine();
    } else if (atLabel()) {
      declare({.kind = Declaration::Kind::Label, .name = first.text, .scope = scope_});
      next_ += 2;
      module_.declarations.back().text = module_.declarations.back().head =
          spanOf(first.text, previous().text);
    } else if (first.kind == Kind::Word || first.text == "@") {
      readInstruction();
    } else if (first.kind == Kind::Dotted) {
      readDirective();
    } else if (!consume(";")) {
      fault(first.text, "expected an instruction, a directive or a label");
      skipStatement();
    }
  }

  void openScope(std::optional<std::size_t> function = std::nullopt) {
    open_.push_back({scope_, function});
    if (open_.size() > kDeepestScope)
      return;
    module_.scopes.push_back(scope_);
    scope_ = static_cast<int>(module_.scopes.size()) - 1;
  }

  /// Inline PTX may close what an earlier statement opened.
  void closeScope() {
    if (open_.empty())
      return;
    const OpenScope closed = open_.pop_back_val();
    scope_ = closed.outer;
    if (closed.function) {
      StringRef& text = module_.declarations[*closed.function].text;
      text = spanOf(text, previous().text);
    }
  }

  void declare(const Declaration& declaration) {
    auto& namesakes = module_.byName[{declaration.scope, declaration.name}];
    if (namesakes.size() < kMostNamesakes)
      namesakes.push_back(module_.declarations.size());
    module_.declarations.push_back(declaration);
  }

  void skipLine() {
    do
      take();
    while (!atEnd() && !peek().startsLine);
  }

  /// Up to one of `stops` outside brackets, a semicolon, or a brace that it did not open.
  void skipUntil(StringRef stops, bool notesUses = false) {
    for (int depth = 0; !atEnd() && peek().text != ";"; take()) {
      if (depth == 0 && (isOneOf(peek(), stops) || peek().text == "}"))
        return;
      depth = std::max(0, depth + nestingOf(peek()));
      if (notesUses && peek().kind == Kind::Word)
        module_.uses.push_back({peek().text, scope_});
    }
  }

  void skipStatement(bool notesUses = false) {
    skipUntil("", notesUses);
    module_.endsInside = atEnd();
    consume(";");
  }

  bool expectSemicolon() {
    if (consume(";"))
      return true;
    module_.endsInside = atEnd();
    const StringRef last = previous().text;
    module_.faults.push_back({Fault::Kind::MissingSemicolon, last,
                              "expected ';' at the end of the PTX statement", last.str() + ";"});
    return false;
  }

  void readDirective() {
    const StringRef start = peek().text;
    while (isLinkage(peek().text))
      take();
    const StringRef name = peek().text;
    if (peek().kind == Kind::Dotted)
      module_.directives.push_back(name);
    if (name == ".entry" || name == ".func") {
      readFunction(start);
    } else if (isSpace(name)) {
      readVariables(start);
    } else if (name == ".version" || name == ".address_size" || name == ".target") {
      take();
      const StringRef value = take().text;
      if (name != ".address_size")
        (name == ".version" ? module_.version : module_.target) = value;
      while (consume(","))
        take();
    } else if (name == ".file" || name == ".loc") {
      take();
      while (!atEnd() && !peek().startsLine && !atMnemonic() && !isOneOf(peek(), "{}@;"))
        take();
    } else if (name == ".section") {
      while (!atEnd() && take().text != "}") {
      }
    } else {
      skipStatement(name != ".callprototype");
    }
  }

  /// From the state space to the name.
  Declaration readSpecifiers() {
    Declaration declaration{.space = take().text.drop_front(), .scope = scope_};
    declaration.kind =
        declaration.space == "reg" ? Declaration::Kind::Register : Declaration::Kind::Variable;
    while (peek().kind == Kind::Dotted || peek().kind == Kind::Number) {
      const Token& word = take();
      if (word.text == ".attribute")
        skipParentheses();
      else if (word.text == ".v2" || word.text == ".v4" || word.text == ".v8")
        declaration.isVector = true;
      else if (word.kind == Kind::Dotted && word.text != ".align" && declaration.type.empty())
        declaration.type = word.text.drop_front();
    }
    return declaration;
  }

  void skipParentheses() {
    if (consume("(")) {
      skipUntil(")");
      consume(")");
    }
  }

  bool readDeclarator(Declaration declaration, StringRef start) {
    if (peek().kind != Kind::Word)
      return false;
    declaration.name = take().text;
    if (consume("<")) {
      unsigned count = 0;
      declaration.count = peek().text.getAsInteger(0, count) ? ~0U : count;
      skipUntil(">");
      consume(">");
    }
    while (consume("[")) {
      skipUntil("]");
      consume("]");
    }
    declaration.head = spanOf(start, previous().text);
    if (consume("="))
      skipUntil(",", true);
    declaration.text = spanOf(start, previous().text);
    declare(declaration);
    return true;
  }

  void readVariables(StringRef start) {
    const Declaration shared = readSpecifiers();
    do {
      if (!readDeclarator(shared, start))
        return skipStatement();
    } while (consume(","));
    if (spanOf(start, peek().text).contains(kHole))
      return skipStatement();
    expectSemicolon();
  }

  void readParameters() {
    if (!consume("("))
      return;
    do {
      const StringRef start = peek().text;
      if (!isSpace(start))
        break;
      Declaration parameter = readSpecifiers();
      if (parameter.kind != Declaration::Kind::Register)
        parameter.kind = Declaration::Kind::Parameter;
      readDeclarator(parameter, start);
    } while (consume(","));
    skipUntil("){");
    consume(")");
  }

  void readFunction(StringRef start) {
    const std::size_t place = module_.declarations.size();
    module_.declarations.push_back(
        {.kind = take().text == ".entry" ? Declaration::Kind::Kernel : Declaration::Kind::Function,
         .scope = scope_});
    openScope(place);
    if (consume(".attribute"))
      skipParentheses();
    readParameters();
    const StringRef name = peek().kind == Kind::Word ? take().text : previous().text;
    readParameters();
    const StringRef head = spanOf(start, previous().text);
    // Such as `.maxntid 128, 1, 1`.
    while (peek().kind == Kind::Number || peek().text == "," ||
           (peek().kind == Kind::Dotted && !isSpace(peek().text) && !isLinkage(peek().text) &&
            peek().text != ".entry" && peek().text != ".func"))
      if (take().text == ".pragma")
        skipStatement();
    Declaration& function = module_.declarations[place];
    function.name = name;
    function.text = function.head = head;
    function.isDefinition = consume("{");
    auto& namesakes = module_.byName[{function.scope, name}];
    if (function.isDefinition || namesakes.empty())
      namesakes.assign(1, place);
    if (!function.isDefinition)
      closeScope();
  }

  void readInstruction() {
    Instruction instruction{.scope = scope_};
    if (consume("@")) {
      instruction.isGuardNegated = consume("!");
      if (peek().kind == Kind::Word) {
        instruction.guard = take().text;
        module_.uses.push_back({instruction.guard, scope_, true});
      }
      if (peek().kind != Kind::Word)
        return skipStatement();
    }
    instruction.opcode = take().text;
    while (peek().kind == Kind::Dotted && peek().text != ".reg" && peek().text != ".loc")
      instruction.modifiers.push_back(take().text.drop_front());
    instruction.mnemonic = spanOf(instruction.opcode, previous().text);
    const ArrayRef<Token> operands = takeOperands();
    instruction.text = spanOf(instruction.opcode, previous().text);
    instruction.hasHole = instruction.text.contains(kHole) || instruction.guard.contains(kHole);

    const std::size_t faults = module_.faults.size();
    if (!operands.empty())
      instruction.operands = split(operands, 0);
    instruction.isWellFormed = module_.faults.size() == faults;
    instruction.hasSemicolon = expectSemicolon();
    // One fault is enough for a statement, and a hole may mend any.
    module_.faults.resize(std::min(module_.faults.size(), faults + (instruction.hasHole ? 0 : 1)));
    for (const Token& token : operands)
      if (token.kind == Kind::Word && token.text != "_")
        module_.uses.push_back({token.text, scope_, !instruction.hasHole});
    module_.instructions.push_back(std::move(instruction));
  }

  bool mayStartStatement() const {
    return llvm::isAlpha(peek().text.front()) || isSpace(peek().text) ||
           (peek().text == "{" && peek(1).kind == Kind::Dotted);
  }

  /// Up to the semicolon, or to where the next statement plainly starts.
  ArrayRef<Token> takeOperands() {
    const std::size_t first = next_;
    for (int depth = 0; !atEnd() && peek().text != ";"; take()) {
      const Token& token = peek();
      const bool followsValue = next_ > first && endsValue(previous());
      if (atMnemonic() || token.text == "@" || token.text == ".reg" || token.text == ".loc" ||
          (depth == 0 && token.text == "}") ||
          (depth == 0 && followsValue && (atLabel() || (token.startsLine && mayStartStatement()))))
        break;
      depth = std::max(0, depth + nestingOf(token));
    }
    return tokens_.slice(first, next_ - first);
  }

  /// The operands that commas separate in `tokens`, which are not empty.
  std::vector<Operand> split(ArrayRef<Token> tokens, int level) {
    std::vector<Operand> operands;
    llvm::SmallVector<const Token*, 4> brackets;
    const Token* start = tokens.begin();
    const auto finish = [&](const Token* end) {
      if (start == end)
        fault((end == tokens.end() ? end - 1 : end)->text, "expected an operand beside this ','");
      else
        operands.push_back(classify({start, end}, level));
    };
    for (const Token& token : tokens) {
      if (brackets.empty() && token.text == ",") {
        finish(&token);
        start = &token + 1;
      } else if (brackets.empty() && &token != start && lacksComma(*(&token - 1), token)) {
        const StringRef last = (&token - 1)->text;
        module_.faults.push_back(
            {Fault::Kind::Syntax, last, "expected ',' between operands", last.str() + ","});
      }
      if (nestingOf(token) > 0)
        brackets.push_back(&token);
      else if (nestingOf(token) < 0 && brackets.empty())
        fault(token.text, fmt::format("this '{}' closes nothing", token.text.str()));
      else if (nestingOf(token) < 0)
        brackets.pop_back();
    }
    if (!brackets.empty())
      fault(brackets.back()->text,
            fmt::format("this '{}' is not closed", brackets.back()->text.str()));
    finish(tokens.end());
    return operands;
  }

  /// `a[1]` is an element, and `%0%1` may well be one number.
  static bool lacksComma(const Token& left, const Token& right) {
    if (!endsValue(left) || (touch(left, right) && left.kind != Kind::Punctuation))
      return false;
    return right.kind == Kind::Word || right.kind == Kind::Number || right.text == "{" ||
           (right.text == "[" && left.text == "}");
  }

  Operand classify(ArrayRef<Token> tokens, int level) {
    const Token& first = tokens.front();
    const Token& last = tokens.back();
    Operand operand{.text = spanOf(first.text, last.text)};
    const auto bar = llvm::find_if(tokens, [](const Token& token) { return token.text == "|"; });
    if (tokens.size() == 1 && first.kind == Kind::Word) {
      operand.kind = Operand::Kind::Name;
    } else if (last.kind == Kind::Number && tokens.size() == (first.text == "-" ? 2U : 1U)) {
      operand.kind = kindOfNumber(last.text);
    } else if (level >= kDeepestOperand) {
      return operand;
    } else if (tokens.size() > 2 && bar == tokens.end() - 2 && last.kind == Kind::Word) {
      operand.kind = Operand::Kind::Pair;
      operand.parts = {classify(tokens.drop_back(2), level + 1), classify(last, level + 1)};
    } else if (tokens.size() > 2 && ((first.text == "[" && last.text == "]") ||
                                     (first.text == "{" && last.text == "}"))) {
      operand.kind = first.text == "[" ? Operand::Kind::Address : Operand::Kind::Vector;
      operand.parts = split(tokens.drop_front().drop_back(), level + 1);
    }
    return operand;
  }

  Module module_;
  ArrayRef<Token> tokens_;
  /// What `peek` gives past the last token.
  Token end_{Kind::String};
  std::size_t next_ = 0;
  int scope_ = 0;
  llvm::SmallVector<OpenScope> open_;
};

} // namespace

const Declaration* Module::find(StringRef name, int scope) const {
  constexpr std::size_t kMostDigits = 9;
  const std::size_t digits = std::min(name.size() - name.rtrim("0123456789").size(), kMostDigits);
  const Declaration* later = nullptr;
  for (; scope >= 0; scope = scopes[scope]) {
    for (std::size_t dropped = 0; dropped <= digits; ++dropped) {
      const auto found = byName.find({scope, name.drop_back(dropped)});
      if (found == byName.end())
        continue;
      for (const unsigned place : found->second) {
        const Declaration& declaration = declarations[place];
        unsigned number = 0;
        if (declaration.count
                ? name.take_back(dropped).getAsInteger(10, number) || number >= *declaration.count
                : dropped > 0)
          continue;
        // A register hides one of an outer scope only from its declaration on.
        if (declaration.name.begin() <= name.begin() ||
            declaration.kind == Declaration::Kind::Label)
          return &declaration;
        later = &declaration;
      }
    }
  }
  return later;
}

Module readModule(StringRef text) {
  return Reader(text).read();
}

std::vector<Instruction> decode(StringRef text) {
  return readModule(text).instructions;
}

} // namespace cudals::ptx
