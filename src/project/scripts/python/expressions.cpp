#include "interpreter.h"
#include "lists.h"

#include "cudals/text/strings.h"

#include <llvm/Support/SaveAndRestore.h>

namespace cudals::project::python {
namespace {

using llvm::StringRef;
using Kind = Value::Kind;

constexpr std::size_t kExpressionCost = 100;

/// What a test of the machine, such as `has_cuda()` or `IS_ROCM`, says where CUDA is built.
std::optional<bool> guessFromName(StringRef test) {
  std::string words = test.take_front(NAME_MAX).lower();
  std::ranges::replace_if(words, [](char c) { return !llvm::isAlnum(c); }, '_');
  if (isOtherGpuName(words))
    return false;
  const bool asksForMore = llvm::any_of(llvm::split(words, '_'), [](StringRef word) {
    return isListed(word, "no skip disable debug version");
  });
  return StringRef(words).contains("cuda") && !asksForMore ? std::optional(true) : std::nullopt;
}

std::string unescaped(StringRef text) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool escapes =
        text[at] == '\\' && at + 1 < text.size() && StringRef("\\\"'").contains(text[at + 1]);
    result += text[escapes ? ++at : at];
  }
  return result;
}

} // namespace

Value Value::of(std::string text) {
  return {.kind = Kind::Text,
          .text = text.size() > kMaxValueBytes ? std::string(1, kUnknown) : std::move(text)};
}

std::optional<bool> Value::truth() const {
  switch (kind) {
  case Kind::None:
  case Kind::Number:
    return number != 0;
  case Kind::Text:
    return text == std::string(1, kUnknown) ? std::nullopt : std::optional(!text.empty());
  case Kind::List:
    return !items->empty();
  case Kind::Dict:
    return !members->empty();
  default:
    return std::nullopt;
  }
}

std::string Value::asText() const {
  return is(Kind::Text)     ? text
         : is(Kind::Number) ? std::to_string(number)
                            : std::string(1, kUnknown);
}

std::vector<std::string> Value::texts() const {
  // A list can hold itself.
  constexpr std::size_t kMaxValues = 20000;
  std::vector<std::string> found;
  std::vector<const Value*> pending{this};
  for (std::size_t seen = 0, bytes = 0; !pending.empty() && bytes < 16 * kMaxValueBytes;) {
    const Value* next = pending.back();
    pending.pop_back();
    seen += next->is(Kind::List) ? next->items->size() : 0;
    if (!next->is(Kind::List) && !next->is(Kind::None))
      bytes += found.emplace_back(next->asText()).size();
    else if (next->is(Kind::List) && seen < kMaxValues)
      for (const Value& item : llvm::reverse(*next->items))
        pending.push_back(&item);
  }
  return found;
}

Value Value::member(StringRef name) const {
  if (!is(Kind::Dict) && !is(Kind::Module))
    return {};
  const auto found = members->find(name);
  return found != members->end() ? found->second : Value();
}

Value Call::operator()(std::size_t index, StringRef name) const {
  const auto found = named.find(name);
  return index < positional.size() ? positional[index]
         : found != named.end()    ? found->second
                                   : Value();
}

Value Interpreter::evaluate(Node expression) {
  const llvm::SaveAndRestore deeper(nesting_, nesting_ + 1);
  const StringRef kind = expression.kind();
  if (!spend(kExpressionCost))
    return {};
  if (kind == "identifier")
    return evaluateName(expression.text());
  if (kind == "string" || kind == "concatenated_string")
    return evaluateString(expression);
  if (kind == "call")
    return evaluateCall(expression);
  if (kind == "parenthesized_expression")
    return evaluate(expression.firstChild());
  if (kind == "attribute")
    return attributeOf(evaluate(expression["object"]), expression["attribute"].text(), *this);
  if (kind == "true" || kind == "false" || kind == "none")
    return kind == "none" ? Value::none() : Value::of(kind == "true");
  if (int number = 0; !expression.text().take_front(NAME_MAX).getAsInteger(10, number))
    return Value::of(number);
  if (isListed(kind, "boolean_operator not_operator conditional_expression"))
    return evaluateLogic(expression);
  if (kind == "assignment") {
    Value value = evaluate(expression["right"]);
    assign(expression["left"], value);
    return value;
  }
  if (isListed(kind, "binary_operator comparison_operator augmented_assignment subscript")) {
    const std::vector<Node> operands = expression.children();
    if (operands.size() != 2)
      return {};
    const StringRef symbol = operands[0].textUpTo(operands[1]).trim("\\ \t\r\n");
    const Value left = evaluate(operands[0]);
    Value result = applyOperator(left, symbol, evaluate(operands[1]), *this);
    if (kind == "augmented_assignment") {
      // `extend` has left out what is uncertain.
      const llvm::SaveAndRestore certain(uncertainty_, left.is(Kind::List) ? 0 : uncertainty_);
      assign(operands[0], result);
    }
    return result;
  }
  return evaluateDisplay(expression);
}

std::optional<bool> Interpreter::truthOf(Node condition) {
  const std::optional<bool> truth = evaluate(condition).truth();
  return truth || !isListed(condition.kind(), "identifier attribute call")
             ? truth
             : guessFromName(condition.text());
}

Value Interpreter::evaluateLogic(Node expression) {
  const std::vector<Node> operands = expression.children();
  if (expression.kind() == "not_operator") {
    const std::optional<bool> truth = truthOf(expression["argument"]);
    return truth ? Value::of(!*truth) : Value();
  }
  if (operands.size() == 3) {
    const std::optional<bool> truth = truthOf(operands[1]);
    if (truth)
      return evaluate(operands[*truth ? 0 : 2]);
    // Of two lists, what only makes more code valid counts.
    const llvm::SaveAndRestore uncertain(uncertainty_, uncertainty_ + 1);
    Value either = list();
    for (const Value& arm : {evaluate(operands[0]), evaluate(operands[2])})
      if (arm.is(Kind::List))
        extend(*either.items, *arm.items);
      else
        return {};
    return either;
  }
  const bool isOr = expression["operator"].text() == "or";
  const auto settle = [&](const Node& operand) {
    Value value = evaluate(operand);
    const std::optional<bool> guess = isListed(operand.kind(), "identifier attribute call")
                                          ? guessFromName(operand.text())
                                          : std::nullopt;
    return !value.truth() && guess && !value.is(Kind::Function) ? Value::of(*guess) : value;
  };
  Value left = settle(expression["left"]);
  if (left.truth() == isOr)
    return left;
  Value right = settle(expression["right"]);
  return left.truth() || right.truth() == isOr ? right : Value();
}

Value Interpreter::evaluateName(StringRef name) {
  for (const Members* scope : {frame_.locals, frame_.outer, &scopes_.front()})
    if (scope != nullptr)
      if (const auto found = scope->find(name); found != scope->end())
        return spend(found->second.text.size()) ? found->second : Value();
  return {.kind = Kind::Name, .text = name.str()};
}

Value Interpreter::evaluateString(Node string) {
  std::string text;
  bool isRaw = false;
  for (const Node& part : string.children()) {
    if (part.kind() == "string_start")
      isRaw = part.text().contains_insensitive('r');
    else if (part.kind() == "string_content")
      text += isRaw ? part.text().str() : unescaped(part.text());
    else if (part.kind() != "string_end")
      text += evaluate(part.kind() == "interpolation" ? part.firstChild() : part).asText();
  }
  spend(text.size());
  return Value::of(std::move(text));
}

void Interpreter::comprehend(Node body, llvm::ArrayRef<Node> clauses, Items& results) {
  const llvm::SaveAndRestore deeper(nesting_, nesting_ + 1);
  if (!spend(kExpressionCost))
    return;
  if (clauses.empty()) {
    results.push_back(evaluate(body));
  } else if (clauses[0].kind() == "if_clause") {
    if (truthOf(clauses[0].firstChild()) != false)
      comprehend(body, clauses.drop_front(), results);
  } else {
    const Value sequence = evaluate(clauses[0]["right"]);
    for (const Value& item : *list(sequence.is(Kind::List) ? *sequence.items : Items(1)).items) {
      (*frame_.locals).erase(clauses[0]["left"].text().str());
      assign(clauses[0]["left"], item);
      comprehend(body, clauses.drop_front(), results);
    }
  }
}

/// Lists, tuples, sets and dictionaries, written out or by comprehension.
Value Interpreter::evaluateDisplay(Node display) {
  const StringRef kind = display.kind();
  if (isListed(kind, "list_comprehension set_comprehension generator_expression")) {
    Items results;
    const std::vector<Node> parts = display.children();
    if (!parts.empty())
      comprehend(parts[0], llvm::ArrayRef(parts).drop_front(), results);
    return list(std::move(results));
  }
  if (!isListed(kind, "list tuple set expression_list dictionary argument_list"))
    return {};
  // An argument list gives both.
  Value result = list();
  result.members = dict().members;
  for (const Node& part : display.children()) {
    if (part.kind() == "pair" || part.kind() == "keyword_argument") {
      const std::string key =
          part["key"] ? evaluate(part["key"]).asText() : part["name"].text().str();
      const Value value = evaluate(part["value"]);
      (*result.members)[key] = value;
    } else if (!part.kind().ends_with("_splat")) {
      const Value value = evaluate(part);
      result.items->push_back(value);
    } else if (const Value spread = evaluate(part.firstChild()); spread.is(Kind::List)) {
      llvm::append_range(*result.items, *list(*spread.items).items);
    } else if (spread.is(Kind::Dict)) {
      result.members->merge(*dict(*spread.members).members);
    }
  }
  result.kind = kind == "dictionary" ? Kind::Dict : Kind::List;
  return result;
}

Value Interpreter::evaluateCall(Node node) {
  const Node callee = node["function"];
  const bool isMember = callee.kind() == "attribute";
  const Value object = isMember ? evaluate(callee["object"]) : Value();
  const bool isMethod = isMember && !object.is(Kind::Name) && !object.is(Kind::Module);
  const StringRef member = callee["attribute"].text();
  const Value function = isMethod   ? Value{.kind = Kind::Name, .text = "." + member.str()}
                         : isMember ? attributeOf(object, member, *this)
                                    : evaluate(callee);
  const Value arguments = evaluate(node["arguments"]);
  Call call;
  if (node["arguments"].kind() != "argument_list" || !arguments.is(Kind::List))
    call.positional = {arguments};
  else
    call = {*arguments.items, *arguments.members};
  if (isMethod)
    call.positional.insert(call.positional.begin(), object);
  if (function.is(Kind::Function))
    return callFunction(function, call);
  if (!function.is(Kind::Name))
    return {};
  const std::optional<Value> special = library_(function.text, call);
  return special ? *special : callStandard(function.text, call, *this);
}

} // namespace cudals::project::python
