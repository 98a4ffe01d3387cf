#include "interpreter.h"
#include "lists.h"
#include "paths.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace cudals::project::python {
namespace {

using llvm::StringRef;
using Kind = Value::Kind;

/// About a tenth of a second.
constexpr std::size_t kBudget = std::size_t{32} << 20;
constexpr std::size_t kStatementCost = 100;
constexpr int kMaxNesting = 150;
constexpr std::size_t kMaxModules = 32;

/// Whether adding `value` to a list of flags can make an error of valid code.
bool mayNarrow(const Value& value) {
  const StringRef text = value.text;
  return value.is(Kind::List) || text.starts_with("-D") || text.starts_with("-std=c++1") ||
         text.contains("gencode") || text.contains("arch=") || text == "-arch";
}

} // namespace

Interpreter::Interpreter(std::string start, std::string bound, FileCache& fileCache,
                         Library library)
    : folder(std::move(start)), root(std::move(bound)), files(fileCache),
      library_(std::move(library)), frame_{&scopes_.emplace_back()} {
  (*frame_.locals)["__name__"] = Value::of("__main__");
}

bool Interpreter::spend(std::size_t cost) {
  spent_ += cost;
  return spent_ < kBudget && nesting_ < kMaxNesting;
}

Value Interpreter::list(Items items) {
  for (const Value& item : items)
    spend(sizeof(Value) + item.text.size());
  return {.kind = Kind::List, .items = &lists_.emplace_back(std::move(items))};
}

Value Interpreter::dict(Members members) {
  for (const auto& [name, member] : members)
    spend(sizeof(Value) + name.size() + member.text.size());
  return {.kind = Kind::Dict, .members = &scopes_.emplace_back(std::move(members))};
}

void Interpreter::extend(Items& list, Items added) {
  for (Value& item : added)
    if ((isCertain() || !mayNarrow(item)) && spend(sizeof(Value) + item.text.size()))
      list.push_back(std::move(item));
}

void Interpreter::runScript(const std::string& path, std::string text) {
  if (!spend(text.size()))
    return;
  (*frame_.locals)["__file__"] = Value::of(path);
  run(trees_.emplace_back(std::move(text)).root());
}

void Interpreter::runUncalled(llvm::ArrayRef<StringRef> words) {
  for (const Value& function : Items(functions_))
    if (const StringRef text = function.definition.text();
        !called_.contains(text.data()) && spend(text.size()) &&
        llvm::any_of(words, [&](StringRef word) { return text.contains(word); }))
      callFunction(function, {});
}

Interpreter::Flow Interpreter::run(Node statement) {
  const llvm::SaveAndRestore deeper(nesting_, nesting_ + 1);
  const StringRef kind = statement.kind();
  if (!spend(kStatementCost))
    return Flow::Return;
  if (isListed(kind, "module block ERROR finally_clause")) {
    for (const Node& child : statement.children())
      if (const Flow flow = run(child); flow != Flow::Next)
        return flow;
  } else if (kind == "expression_statement") {
    evaluate(statement.firstChild());
  } else if (kind == "if_statement") {
    return runIf(statement);
  } else if (kind == "for_statement") {
    return runFor(statement);
  } else if (kind == "with_statement" || kind == "else_clause") {
    return run(statement["body"]);
  } else if (kind == "try_statement") {
    // Nothing is taken to fail.
    for (const Node& part : statement.children())
      if (const Flow flow = run(part); flow != Flow::Next)
        return flow;
  } else if (kind.ends_with("_definition")) {
    define(statement);
  } else if (kind.starts_with("import_")) {
    runImport(statement);
  } else if (kind == "return_statement") {
    const Value result = statement.firstChild() ? evaluate(statement.firstChild()) : Value::none();
    frame_.result = result;
    return Flow::Return;
  } else if (kind == "break_statement" || kind == "continue_statement") {
    return kind == "break_statement" ? Flow::Break : Flow::Continue;
  }
  return Flow::Next;
}

void Interpreter::runUncertainly(Node block) {
  const llvm::SaveAndRestore uncertain(uncertainty_, uncertainty_ + 1);
  frame_.mayHaveReturned |= run(block) == Flow::Return;
}

Interpreter::Flow Interpreter::runIf(Node statement) {
  std::vector<Node> clauses{statement};
  for (const Node& child : statement.children())
    if (child.kind().ends_with("_clause"))
      clauses.push_back(child);
  bool isOpen = false;
  for (const Node& clause : clauses) {
    const Node condition = clause["condition"];
    const Node body = condition ? clause["consequence"] : clause["body"];
    const std::optional<bool> truth = condition ? truthOf(condition) : true;
    // Whoever opens a CUDA file builds the extension that has it.
    const bool buildsCuda = spend(body.text().size() / 8) && body.text().contains("CUDAExtension");
    if ((truth == true && !isOpen) || (truth != false && buildsCuda))
      return run(body);
    if (truth != false || buildsCuda)
      runUncertainly(body);
    if (truth == true)
      break;
    isOpen |= !truth;
  }
  return Flow::Next;
}

Interpreter::Flow Interpreter::runFor(Node statement) {
  const Value sequence = evaluate(statement["right"]);
  if (!sequence.is(Kind::List)) {
    assign(statement["left"], {});
    runUncertainly(statement["body"]);
    return Flow::Next;
  }
  for (const Value& item : *list(*sequence.items).items) {
    {
      const llvm::SaveAndRestore certain(uncertainty_, 0);
      assign(statement["left"], item);
    }
    const Flow flow = run(statement["body"]);
    if (flow == Flow::Return)
      return flow;
    if (flow == Flow::Break)
      break;
  }
  return Flow::Next;
}

void Interpreter::define(Node definition) {
  if (const Node inner = definition["definition"])
    definition = inner;
  Value value{.kind = Kind::Function, .members = frame_.locals, .definition = definition};
  if (definition.kind() == "class_definition") {
    for (const Node& member : definition["body"].children())
      if (member.kind() == "function_definition" || member.kind() == "decorated_definition")
        functions_.push_back({.kind = Kind::Function,
                              .members = frame_.locals,
                              .definition = member["definition"] ? member["definition"] : member});
    value = {};
  } else {
    functions_.push_back(value);
  }
  (*frame_.locals)[definition["name"].text().str()] = value;
}

Value Interpreter::importModule(StringRef name) {
  const StringRef dotted = name.ltrim('.');
  std::string base = folder;
  if (dotted != name) {
    base = evaluateName("__file__").text;
    for (std::size_t dots = name.size() - dotted.size(); dots > 0; --dots)
      base = parentOf(base);
  }
  const std::string stem = joinPath(base, llvm::join(llvm::split(dotted, '.'), "/"));
  for (const std::string& path : {stem + ".py", stem + "/__init__.py"}) {
    if (const auto known = modules_.find(path); known != modules_.end())
      return known->second;
    if (!isWithin(path, root) || modules_.size() == kMaxModules || !files.hasFile(path))
      continue;
    const Value module = modules_[path] = {.kind = Kind::Module, .members = dict().members};
    const llvm::SaveAndRestore inside(frame_, Frame{module.members});
    const llvm::SaveAndRestore certain(uncertainty_, 0);
    (*module.members)["__name__"] = Value::of(name.str());
    runScript(path, files.read(path, nullptr, kMaxScriptBytes).value_or(""));
    return module;
  }
  return {.kind = Kind::Name, .text = name.str()};
}

void Interpreter::runImport(Node statement) {
  const Node from = statement["module_name"];
  const Value source = from ? importModule(from.text()) : Value();
  const std::vector<Node> items = statement.children();
  for (const Node& item : llvm::drop_begin(items, from ? 1 : 0)) {
    const Node alias = item["alias"];
    const StringRef name = alias ? item["name"].text() : item.text();
    if (item.kind() == "wildcard_import") {
      if (source.is(Kind::Module))
        frame_.locals->merge(*dict(*source.members).members);
    } else if (from) {
      const Value value = attributeOf(source, name, *this);
      (*frame_.locals)[(alias ? alias.text() : name).str()] = value;
    } else {
      const StringRef bound = alias ? name : name.split('.').first;
      const Value value = importModule(bound);
      (*frame_.locals)[(alias ? alias.text() : bound).str()] = value;
    }
  }
}

void Interpreter::assign(Node target, const Value& value) {
  const llvm::SaveAndRestore deeper(nesting_, nesting_ + 1);
  if (!spend(sizeof(Value) + value.text.size()))
    return;
  const auto store = [&](Members& members, const std::string& name) {
    Value& slot = members[name];
    if (isCertain() || slot.is(Kind::Unknown) || (slot.truth() == false && !slot.is(Kind::Number)))
      slot = value;
  };
  if (target.kind() == "identifier") {
    store(*frame_.locals, target.text().str());
  } else if (target.kind() == "subscript") {
    if (const Value object = evaluate(target["value"]); object.is(Kind::Dict))
      store(*object.members, evaluate(target["subscript"]).asText());
  } else if (target.kind().contains("pattern")) {
    const std::vector<Node> parts = target.children();
    const bool fits = value.is(Kind::List) && value.items->size() == parts.size();
    for (std::size_t index = 0; index < parts.size(); ++index)
      assign(parts[index],
             fits && index < value.items->size() ? Value((*value.items)[index]) : Value());
  }
}

Value Interpreter::callFunction(const Value& function, const Call& call) {
  called_.insert(function.definition.text().data());
  const llvm::SaveAndRestore inside(frame_, Frame{dict().members, function.members});
  std::size_t index = 0;
  for (const Node& parameter : function.definition["parameters"].children()) {
    const Node named = parameter["name"] ? parameter["name"] : parameter.firstChild();
    const std::string name = (named ? named : parameter).text().str();
    Value value = call(index, name);
    if (parameter.kind() == "dictionary_splat_pattern")
      value = dict(call.named);
    else if (parameter.kind() == "list_splat_pattern")
      value =
          list(llvm::ArrayRef(call.positional).drop_front(std::min(index, call.positional.size())));
    else if (index >= call.positional.size() && !call.named.contains(name))
      value = evaluate(parameter["value"]);
    (*frame_.locals)[name] = value;
    ++index;
  }
  run(function.definition["body"]);
  const bool isCollection = frame_.result.is(Kind::List) || frame_.result.is(Kind::Dict);
  return frame_.mayHaveReturned && !isCollection ? Value() : frame_.result;
}

} // namespace cudals::project::python
