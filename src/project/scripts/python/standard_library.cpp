#include "interpreter.h"
#include "lists.h"
#include "paths.h"

#include "cudals/project/words.h"
#include "cudals/text/strings.h"

namespace cudals::project::python {
namespace {

using llvm::StringRef;
using Kind = Value::Kind;

std::optional<bool> areEqual(const Value& left, const Value& right) {
  const auto isPlain = [](const Value& value) {
    return value.is(Kind::None) || value.is(Kind::Number) || value.is(Kind::Text);
  };
  if (!left.truth() || !right.truth())
    return std::nullopt;
  if (left.kind != right.kind)
    return false;
  if (!isPlain(left) || !isKnown(left.text + right.text))
    return std::nullopt;
  return left.number == right.number && left.text == right.text;
}

std::optional<bool> contains(const Value& whole, const Value& part, Interpreter& python) {
  if (whole.is(Kind::Dict) && isKnown(part.asText()))
    return whole.members->contains(part.asText());
  if (whole.is(Kind::Text) && isKnown(whole.text + part.asText()))
    return StringRef(whole.text).contains(part.text);
  if (!whole.is(Kind::List) || !python.spend(whole.items->size() * (part.text.size() + 1)))
    return std::nullopt;
  std::optional<bool> found = false;
  for (const Value& item : *whole.items) {
    const std::optional<bool> equal = areEqual(item, part);
    if (equal == true)
      return true;
    found = equal ? found : std::nullopt;
  }
  return found;
}

std::string joined(const std::string& folder, const std::string& rest) {
  return rest.starts_with('/') || folder.empty() ? rest : folder + "/" + rest;
}

/// Puts `values` in the place of `{…}`, or of `%s` and its kin, in order.
Value formatted(StringRef pattern, char opening, const Call& values, std::size_t next) {
  std::string text;
  while (pattern.contains(opening) && text.size() <= kMaxValueBytes) {
    const auto [before, rest] = pattern.split(opening);
    const StringRef field = opening == '{' ? rest.split('}').first : "";
    std::size_t index = field.empty() ? next++ : SIZE_MAX;
    index += llvm::to_integer(field, index) ? 1 : 0;
    text += before.str() + values(index, field).asText();
    pattern = rest.substr(field.size() + 1);
  }
  return Value::of(text + pattern.str());
}

Value listOfTexts(const std::vector<std::string>& texts, Interpreter& python) {
  Items items;
  items.reserve(texts.size());
  for (const std::string& text : texts)
    items.push_back(Value::of(text));
  return python.list(std::move(items));
}

Value glob(const std::string& pattern, Interpreter& python) {
  constexpr std::size_t kGlobCost = 20000;
  if (!isKnown(pattern) || !python.spend(kGlobCost))
    return {};
  return listOfTexts(globFiles(absolutePath(pattern, python.folder), python.root, python.files),
                     python);
}

/// The methods of `str` and of `Path`, and the functions of `os.path`.
Value callOnText(StringRef name, const Call& call, Interpreter& python) {
  const std::string self = call(0).asText();
  const std::string other = call(1).asText();
  if (isListed(name, "resolve absolute abspath realpath"))
    return Value::of(self.starts_with(kUnknown) ? self : absolutePath(self, python.folder));
  if (isListed(name, "as_posix normpath fspath expanduser relpath relative_to strip rstrip"))
    return Value::of(self);
  if (name == "dirname")
    return Value::of(StringRef(self).contains('/') ? parentOf(self) : isKnown(self) ? "" : self);
  if (name == "basename")
    return Value::of(std::string(nameOf(self)));
  if (name == "glob" || name == "rglob")
    return glob(self + (name == "glob" ? "/" : "/**/") + other, python);
  if (name == "format")
    return formatted(self, '{', call, 1);
  if (name == "lower" || name == "upper")
    return Value::of(name == "lower" ? StringRef(self).lower() : StringRef(self).upper());
  if (name == "join" && call(1).is(Kind::List) && python.spend(call(1).items->size() * self.size()))
    return Value::of(llvm::join(call(1).texts(), self));
  if (!isKnown(self))
    return {};
  if (isListed(name, "exists isdir isfile is_dir is_file"))
    return Value::of(python.files.exists(absolutePath(self, python.folder)));
  if (name == "split" && call.positional.size() == 1)
    return listOfTexts(splitShellWords(self), python);
  if (!isKnown(other) || other.empty())
    return {};
  if (name == "split") {
    std::vector<std::string> parts;
    for (const StringRef part : llvm::split(self, other))
      parts.push_back(part.str());
    return listOfTexts(parts, python);
  }
  if (name == "startswith" || name == "endswith")
    return Value::of(name == "startswith" ? self.starts_with(other) : self.ends_with(other));
  if (name != "replace" || !python.spend(self.size() * (call(2).text.size() + 1)))
    return {};
  std::string text = self;
  text::replaceAll(text, other, call(2).asText());
  return Value::of(std::move(text));
}

Value callOnCollection(StringRef name, const Call& call, Interpreter& python) {
  const Value self = call(0);
  if (name == "copy")
    return self.is(Kind::List) ? python.list(*self.items) : python.dict(*self.members);
  if (self.is(Kind::List)) {
    if (name == "append" || name == "insert" || name == "add")
      python.extend(*self.items, {call.positional.back()});
    else if (name == "extend")
      python.extend(*self.items, call(1).is(Kind::List) ? *call(1).items : Items(1));
    else if (name == "remove" && python.spend(self.items->size()))
      std::erase_if(*self.items,
                    [&](const Value& item) { return areEqual(item, call(1)) == true; });
    return Value::none();
  }
  const std::string key = call(1).asText();
  const Value otherwise = call.positional.size() > 2 ? call(2) : Value::none();
  if (name == "setdefault")
    return self.members->try_emplace(key, otherwise).first->second;
  if (name == "get" || name == "pop")
    return self.members->contains(key) || !isKnown(key) ? self.member(key) : otherwise;
  if (name == "update" && call(1).is(Kind::Dict) && python.isCertain())
    for (const auto& [added, value] : *python.dict(*call(1).members).members)
      (*self.members)[added] = value;
  if (!isListed(name, "items keys values"))
    return {};
  Items items;
  for (const auto& [each, value] : *self.members)
    items.push_back(name == "items"  ? python.list({Value::of(each), value})
                    : name == "keys" ? Value::of(each)
                                     : value);
  return python.list(std::move(items));
}

} // namespace

Value applyOperator(const Value& left, StringRef symbol, const Value& right, Interpreter& python) {
  const auto answer = [](std::optional<bool> truth, bool negated) {
    return truth ? Value::of(*truth != negated) : Value();
  };
  python.spend(left.text.size() + right.text.size());
  if (symbol == "[" && left.is(Kind::List) && right.is(Kind::Number)) {
    const std::size_t index = right.number < 0 ? left.items->size() + right.number : right.number;
    return index < left.items->size() ? (*left.items)[index] : Value();
  }
  if (symbol == "[")
    return left.member(right.asText());
  if (symbol == "==" || symbol == "!=" || symbol.starts_with("is"))
    return answer(areEqual(left, right), symbol == "!=" || symbol.ends_with("not"));
  if (symbol.ends_with("in"))
    return answer(contains(right, left, python), symbol.starts_with("not"));
  if (symbol.starts_with("+") && (left.is(Kind::List) || right.is(Kind::List))) {
    Value sum = python.list(left.is(Kind::List) ? *left.items : Items());
    const Items added = right.is(Kind::List) ? *python.list(*right.items).items : Items{right};
    if (symbol == "+=")
      python.extend(*sum.items, added);
    else
      llvm::append_range(*sum.items, added);
    return sum;
  }
  if (left.is(Kind::Number) && right.is(Kind::Number)) {
    const auto order = left.number <=> right.number;
    if (symbol.starts_with("<") || symbol.starts_with(">"))
      return Value::of(order == 0 ? symbol.ends_with("=") : (order < 0) == symbol.starts_with("<"));
    return {};
  }
  if (!left.is(Kind::Text) && !right.is(Kind::Text))
    return {};
  if (symbol == "%")
    return formatted(left.asText(), '%', {right.is(Kind::List) ? *right.items : Items{right}}, 0);
  if (symbol.starts_with("/"))
    return Value::of(joined(left.asText(), right.asText()));
  return symbol.starts_with("+") ? Value::of(left.asText() + right.asText()) : Value();
}

Value attributeOf(const Value& object, StringRef name, Interpreter& python) {
  if (object.is(Kind::Text) && (name == "parent" || name == "parents")) {
    if (!isKnown(object.text) || object.text.size() > PATH_MAX)
      return {};
    const std::string parent = parentOf(absolutePath(object.text, python.folder));
    return name == "parent" ? Value::of(parent) : listOfTexts(foldersUpFrom(parent), python);
  }
  if (object.is(Kind::Text) && name == "name")
    return Value::of(std::string(nameOf(object.text)));
  if (!object.is(Kind::Name))
    return object.is(Kind::Module) ? object.member(name) : Value();

  const std::string whole = object.text + "." + name.str();
  if (isListed(name, "ROCM_HOME HIP_HOME IS_HIP_EXTENSION IS_WINDOWS") ||
      whole == "torch.version.hip")
    return Value::none();
  if (name == "CUDA_HOME" || whole == "torch.version.cuda")
    return Value::of(std::string(2, kUnknown));
  if (whole == "sys.platform" || whole == "os.name")
    return Value::of(name == "name" ? "posix" : "linux");
  if (isListed(name, "curdir pardir sep"))
    return Value::of(name == "sep" ? "/" : name == "curdir" ? "." : "..");
  return {.kind = Kind::Name, .text = whole.substr(0, NAME_MAX)};
}

Value callStandard(StringRef name, const Call& call, Interpreter& python) {
  const StringRef last = name.contains('.') ? name.rsplit('.').second : name;
  Value first = call(0);
  if (name.starts_with(".") && (first.is(Kind::List) || first.is(Kind::Dict)))
    return callOnCollection(last, call, python);
  if (isListed(name, "os.path.join posixpath.join .joinpath") || last.ends_with("Path")) {
    std::string path;
    for (const Value& part : call.positional)
      if (python.spend(path.size()))
        path = joined(path, part.asText());
    return Value::of(path.empty() ? "." : path);
  }
  if (name.starts_with(".") || name.starts_with("os.path.") || name == "os.fspath")
    return callOnText(last, call, python);
  if (name == "os.getenv" || name == "os.environ.get")
    return isCudaSwitch(first.text)                                       ? Value::of("1")
           : call.positional.size() > 1 || call.named.contains("default") ? call(1, "default")
                                                                          : Value::none();
  if (name == "glob.glob" || name == "glob.iglob")
    return glob(first.asText(), python);
  if (name == "os.getcwd" || name.ends_with("Path.cwd"))
    return Value::of(python.folder);
  if (name == "platform.system")
    return Value::of("Linux");
  if (isListed(name, "list tuple set sorted copy.copy copy.deepcopy"))
    return first.is(Kind::List)      ? python.list(*first.items)
           : call.positional.empty() ? python.list()
                                     : first;
  if (name == "dict")
    return python.dict(first.is(Kind::Dict) ? *first.members : call.named);
  if (name == "str")
    return Value::of(first.asText());
  if (name == "bool" && first.truth())
    return Value::of(*first.truth());
  if (name == "len" && first.is(Kind::List))
    return Value::of(std::ssize(*first.items));
  if (int number = 0; name == "int" && llvm::to_integer(first.asText(), number, 10))
    return Value::of(number);
  return {};
}

} // namespace cudals::project::python
