// The commands that work on variables: lists, strings, paths, files and searches.

#include "interpreter.h"
#include "lists.h"
#include "paths.h"
#include "scripts/header_templates.h"

#include "cudals/project/file_kinds.h"
#include "cudals/project/words.h"
#include "cudals/text/strings.h"

#include <llvm/ADT/SetVector.h>

namespace cudals::project::cmake {
namespace {

using llvm::StringRef;
using Strings = llvm::ArrayRef<std::string>;

const std::string& unknown() {
  static const std::string kText(1, kUnknown);
  return kText;
}

std::string listOf(Strings items) {
  return llvm::join(items, ";");
}

void runSet(const Words& words, Interpreter& cmake) {
  const Strings values = words.from(1).take_until(
      [](StringRef word) { return word == "CACHE" || word == "PARENT_SCOPE"; });
  if (words.has("CACHE")) {
    const bool isSwitch = words.has("BOOL") && isCudaSwitch(words[0]);
    cmake.setInCache(words[0], isSwitch ? "ON" : listOf(values),
                     words.has("FORCE") || words.has("INTERNAL"));
  } else {
    cmake.set(words[0], values.empty() ? std::nullopt : std::optional(listOf(values)),
              words.has("PARENT_SCOPE"));
  }
}

std::string replaceMatches(const std::string& pattern, const std::string& replacement,
                           StringRef text, Interpreter& cmake) {
  const std::optional<llvm::Regex> regex = cmake.regex(pattern, text.size());
  if (!regex)
    return unknown();
  std::string result;
  llvm::SmallVector<StringRef> groups;
  while (cmake.spend(text.size() + replacement.size()) && result.size() < kMaxValueBytes &&
         regex->match(text, &groups) && !groups[0].empty()) {
    result += text.take_front(groups[0].data() - text.data());
    for (std::size_t at = 0; at < replacement.size() && result.size() < kMaxValueBytes; ++at) {
      const std::size_t group = replacement[at] == '\\' ? replacement[at + 1] - '0' : SIZE_MAX;
      if (group < groups.size())
        result += groups[group];
      else
        result += replacement[at];
      at += group < groups.size() ? 1 : 0;
    }
    text = text.substr(groups[0].end() - text.data());
    if (pattern.starts_with('^'))
      break;
  }
  return result + text.str();
}

/// The operations of `list` that give a value; nothing for the others.
std::optional<std::string> queryList(const Words& words, Strings items) {
  const std::string& operation = words[0];
  const bool isWhole = llvm::all_of(items, isKnown);
  if (operation == "LENGTH")
    return isWhole ? std::to_string(items.size()) : unknown();
  if (operation == "JOIN")
    return items.size() * words[2].size() < kMaxValueBytes ? llvm::join(items, words[2])
                                                           : unknown();
  if (operation == "FIND") {
    const auto* found = llvm::find(items, words[2]);
    return found != items.end() ? std::to_string(found - items.begin())
           : isWhole            ? "-1"
                                : unknown();
  }
  if (operation != "GET" && operation != "SUBLIST")
    return std::nullopt;
  int index = 0;
  if (operation != "GET" || !llvm::to_integer(words[2], index))
    return unknown();
  const std::size_t position = index < 0 ? items.size() + index : index;
  return position < items.size() ? items[position] : unknown();
}

void runList(const Words& words, Interpreter& cmake) {
  const std::string& operation = words[0];
  const std::string old = cmake.valueOf(words[1]);
  if (operation == "APPEND" || operation == "PREPEND" || operation == "INSERT") {
    const std::string added = listOf(words.from(operation == "INSERT" ? 3 : 2));
    const char* separator = old.empty() || added.empty() ? "" : ";";
    cmake.set(words[1], operation == "APPEND" ? old + separator + added : added + separator + old);
    return;
  }
  std::vector<std::string> items = itemsOf(old);
  if (!cmake.spend(old.size() + items.size() * words.all.size()))
    return;
  if (std::optional<std::string> answer = queryList(words, items)) {
    cmake.set(words.all.back(), std::move(answer));
    return;
  }
  if (operation == "REMOVE_ITEM") {
    std::erase_if(items, [&](StringRef item) { return llvm::is_contained(words.from(2), item); });
  } else if (operation == "REMOVE_DUPLICATES") {
    const llvm::SetVector<StringRef> unique(items.begin(), items.end());
    items = std::vector<std::string>(unique.begin(), unique.end());
  } else if (operation == "FILTER") {
    if (const std::optional<llvm::Regex> regex = cmake.regex(words[4], old.size()))
      std::erase_if(items,
                    [&](StringRef item) { return regex->match(item) == (words[2] == "EXCLUDE"); });
  } else if (operation == "TRANSFORM" && cmake.spend(items.size() * words[3].size())) {
    for (std::string& item : items)
      item = words[2] == "PREPEND"   ? words[3] + item
             : words[2] == "APPEND"  ? item + words[3]
             : words[2] == "REPLACE" ? replaceMatches(words[3], words[4], item, cmake)
                                     : item;
  } else if ((operation == "POP_FRONT" || operation == "POP_BACK") && !items.empty()) {
    const auto popped = operation == "POP_FRONT" ? items.begin() : items.end() - 1;
    cmake.set(words[2], *popped);
    items.erase(popped);
  }
  const Strings output = words.after("OUTPUT_VARIABLE");
  cmake.set(output.empty() ? words[1] : output[0], listOf(items));
}

void runRegex(const Words& words, Interpreter& cmake) {
  if (words[1] == "REPLACE") {
    cmake.set(words[4], replaceMatches(words[2], words[3], llvm::join(words.from(5), ""), cmake));
    return;
  }
  const std::string text = llvm::join(words.from(4), "");
  const std::optional<llvm::Regex> regex = cmake.regex(words[2], text.size());
  llvm::SmallVector<StringRef> groups;
  if (!regex || !isKnown(text) || words[1] != "MATCH") {
    cmake.setUnknown(words[3]);
    return;
  }
  cmake.set(words[3], regex->match(text, &groups) ? groups[0].str() : "");
  cmake.setMatches(groups);
}

void runString(const Words& words, Interpreter& cmake) {
  const std::string& operation = words[0];
  const StringRef first = words[1];
  const std::string rest = llvm::join(words.from(2), "");
  if (operation == "REGEX") {
    runRegex(words, cmake);
  } else if (operation == "APPEND" || operation == "PREPEND" || operation == "CONCAT") {
    const std::string old = operation == "CONCAT" ? "" : cmake.valueOf(first);
    cmake.set(words[1], operation == "PREPEND" ? rest + old : old + rest);
  } else if (operation == "REPLACE") {
    std::string text = llvm::join(words.from(4), "");
    if (!first.empty() && cmake.spend(text.size() * (words[2].size() + 1)))
      text::replaceAll(text, first, words[2]);
    cmake.set(words[3], std::move(text));
  } else if (operation == "JOIN") {
    if (cmake.spend(words.all.size() * first.size()))
      cmake.set(words[2], llvm::join(words.from(3), first));
  } else if (isListed(operation, "TOUPPER TOLOWER STRIP MAKE_C_IDENTIFIER")) {
    cmake.set(words[2], operation == "TOUPPER"   ? first.upper()
                        : operation == "TOLOWER" ? first.lower()
                                                 : first.trim().str());
  } else if (operation == "FIND" && isKnown(first)) {
    cmake.set(words[3], std::to_string(static_cast<std::ptrdiff_t>(first.find(words[2]))));
  } else if (!words.all.empty()) {
    cmake.setUnknown(isListed(operation, "TIMESTAMP JSON") ? words[1] : words.all.back());
  }
}

/// `part` is a mode of `get_filename_component`, or of `cmake_path(GET)`.
std::string partOfPath(const std::string& path, StringRef part, const Interpreter& cmake) {
  const StringRef name = nameOf(path);
  if (isListed(part, "DIRECTORY PATH PARENT_PATH"))
    return StringRef(path).drop_back(name.size()).rtrim('/').str();
  if (isListed(part, "NAME FILENAME"))
    return name.str();
  if (isListed(part, "NAME_WE STEM NAME_WLE"))
    return (part == "NAME_WLE" ? name.rsplit('.') : name.split('.')).first.str();
  if (isListed(part, "EXT EXTENSION LAST_EXT"))
    return name.substr(part == "LAST_EXT" ? name.rfind('.') : name.find('.')).str();
  return isListed(part, "ABSOLUTE REALPATH") ? cmake.sourcePath(path) : unknown();
}

void generate(const std::string& path, StringRef text, bool isTemplate, bool onlyAtSigns,
              Interpreter& cmake) {
  if (!cmake.spend(text.size()))
    return;
  const auto lookup = [&](StringRef name) { return cmake.find(name); };
  std::string& header = cmake.written[cmake.buildPath(path)];
  header = isTemplate ? fillTemplate(text, lookup, onlyAtSigns) : text.str();
  std::ranges::replace(header, kUnknown, '0');
  cmake.spend(header.size());
}

void runFile(const Words& words, Interpreter& cmake) {
  const std::string& operation = words[0];
  if (operation.starts_with("GLOB")) {
    std::vector<std::string> found;
    const Strings base = words.after("RELATIVE");
    for (const std::string& pattern : words.from(2)) {
      constexpr std::size_t kGlobCost = 20000;
      if (pattern.find_first_of("*.") == std::string::npos || !cmake.spend(kGlobCost))
        continue;
      const std::string path = cmake.sourcePath(pattern);
      const std::string name(nameOf(path));
      for (const std::string& match :
           globFiles(operation == "GLOB" ? path : parentOf(path) + "/**/" + name, cmake.root(),
                     cmake.files))
        if (cmake.spend(match.size()))
          found.push_back(base.empty() || !isWithin(match, base[0])
                              ? match
                              : StringRef(match).substr(base[0].size()).ltrim('/').str());
    }
    cmake.set(words[1], listOf(found));
  } else if (operation == "WRITE" || operation == "APPEND") {
    const auto old = cmake.written.find(cmake.buildPath(words[1]));
    const bool continues = operation == "APPEND" && old != cmake.written.end();
    generate(words[1], (continues ? old->second : "") + llvm::join(words.from(2), ""), false, false,
             cmake);
  } else if (const Strings content = words.after("CONTENT"); !content.empty()) {
    generate(words[2], content[0], operation == "CONFIGURE", words.has("@ONLY"), cmake);
  } else if (isListed(operation, "TO_CMAKE_PATH TO_NATIVE_PATH REAL_PATH")) {
    cmake.set(words[2], operation == "REAL_PATH" ? cmake.sourcePath(words[1]) : words[1]);
  } else if (operation == "RELATIVE_PATH") {
    cmake.set(words[1], isWithin(words[3], words[2])
                            ? StringRef(words[3]).substr(words[2].size()).ltrim('/').str()
                            : unknown());
  } else if (const auto made = cmake.written.find(words[1]);
             operation == "READ" && made != cmake.written.end()) {
    cmake.set(words[2], made->second);
  } else if (isListed(operation, "READ STRINGS SIZE MD5 SHA1 SHA256")) {
    cmake.setUnknown(words[2]);
  }
}

void runConfigureFile(const Words& words, Interpreter& cmake) {
  const std::string input = cmake.sourcePath(words[0]);
  const bool namesFolder = !StringRef(nameOf(words[1])).contains('.');
  const std::string output = namesFolder ? words[1] + "/" + std::string(nameOf(input)) : words[1];
  std::optional<std::string> text;
  if (const auto made = cmake.written.find(input); made != cmake.written.end())
    text = made->second;
  // One template may be the first step to another.
  else if ((isHeaderName(output) || input.ends_with(".in")) && isWithin(input, cmake.root()))
    text = cmake.files.read(input, nullptr, kMaxScriptBytes);
  if (text)
    generate(output, *text, !words.has("COPYONLY"), words.has("@ONLY"), cmake);
}

/// Only sums, which is what loops count with.
void runMath(const Words& words, Interpreter& cmake) {
  std::string text = words[2];
  std::erase(text, ' ');
  std::int64_t sum = 0;
  for (StringRef rest = text; !rest.empty();) {
    rest.consume_front("+");
    int term = 0;
    if (rest.consumeInteger(10, term)) {
      cmake.setUnknown(words[1]);
      return;
    }
    sum += term;
  }
  cmake.set(words[1], std::to_string(sum));
}

void runParseArguments(Words words, Interpreter& cmake) {
  if (words[0] == "PARSE_ARGV") {
    const Words given{itemsOf(cmake.valueOf("ARGV"))};
    const std::size_t first = std::strtoul(words[1].c_str(), nullptr, 10);
    words.all = words.from(2).vec();
    llvm::append_range(words.all, given.from(first));
  }
  enum Kind { Option, Single, Multiple };
  std::map<std::string, Kind> kinds;
  std::map<std::string, std::optional<std::string>> values{{"UNPARSED_ARGUMENTS", std::nullopt}};
  for (const Kind kind : {Option, Single, Multiple}) {
    for (const std::string& keyword : itemsOf(words[1 + kind])) {
      kinds[keyword] = kind;
      values[keyword] = kind == Option ? std::optional<std::string>("FALSE") : std::nullopt;
    }
  }
  std::string open = "UNPARSED_ARGUMENTS";
  for (const std::string& word : itemsOf(listOf(words.from(4)))) {
    const bool isKeyword = kinds.contains(word);
    open = isKeyword ? word : open;
    const Kind kind = kinds.contains(open) ? kinds[open] : Multiple;
    if (isKeyword && kind != Option)
      continue;
    std::optional<std::string>& value = values[open];
    if (kind == Multiple && value)
      *value += ";" + word;
    else
      value = isKeyword ? "TRUE" : word;
    if (kind != Multiple)
      open = "UNPARSED_ARGUMENTS";
  }
  for (auto& [keyword, value] : values)
    if (cmake.spend(words[0].size() + keyword.size()))
      cmake.set(words[0] + "_" + keyword, std::move(value));
}

void runProject(const Words& words, Interpreter& cmake) {
  const bool isTop = cmake.folder() == cmake.valueOf("CMAKE_SOURCE_DIR");
  cmake.set("PROJECT_NAME", words[0]);
  cmake.setInCache("CMAKE_PROJECT_NAME", words[0], false);
  const Strings version = words.after("VERSION");
  for (const std::string& prefix : {std::string("PROJECT"), words[0]}) {
    const auto set = [&](const char* name, const std::string& value) {
      cmake.set(prefix + name, value);
      cmake.setInCache(prefix + name, value, false);
    };
    set("_SOURCE_DIR", cmake.folder());
    set("_BINARY_DIR", cmake.buildPath("."));
    set("_IS_TOP_LEVEL", isTop ? "ON" : "OFF");
    if (version.empty())
      continue;
    set("_VERSION", version[0]);
    StringRef numbers = version[0];
    for (const char* part : {"_VERSION_MAJOR", "_VERSION_MINOR", "_VERSION_PATCH"})
      set(part, std::exchange(numbers, numbers.split('.').second).split('.').first.str());
  }
}

void runFindPackage(const Words& words, Interpreter& cmake) {
  const bool isFound = words.has("REQUIRED") ||
                       isListed(words[0], "CUDA CUDAToolkit Threads OpenMP Torch Python Python3");
  for (const std::string& name : {words[0], StringRef(words[0]).upper()})
    if (isFound || !isOtherGpuName(name))
      cmake.set(name + "_FOUND", isFound ? "TRUE" : unknown());
}

} // namespace

bool runValueCommand(StringRef name, const Words& words, Interpreter& cmake) {
  if (name == "set" || name == "unset") {
    runSet(name == "unset" && words.has("CACHE") ? Words{} : words, cmake);
  } else if (name == "option" || name == "cmake_dependent_option") {
    cmake.setInCache(words[0],
                     isCudaSwitch(words[0]) ? "ON"
                     : words[2].empty()     ? "OFF"
                                            : words[2],
                     false);
  } else if (name == "list") {
    runList(words, cmake);
  } else if (name == "string") {
    runString(words, cmake);
  } else if (name == "file") {
    runFile(words, cmake);
  } else if (name == "configure_file") {
    runConfigureFile(words, cmake);
  } else if (name == "math") {
    runMath(words, cmake);
  } else if (name == "cmake_parse_arguments") {
    runParseArguments(words, cmake);
  } else if (name == "project") {
    runProject(words, cmake);
  } else if (name == "find_package") {
    runFindPackage(words, cmake);
  } else if (name == "get_filename_component") {
    cmake.set(words[0], partOfPath(words[1], words[2], cmake));
  } else if (name == "cmake_path" && words.all.size() > 2) {
    if (words[0] == "GET")
      cmake.set(words.all.back(), partOfPath(cmake.valueOf(words[1]), words[2], cmake));
    else if (words[0] == "SET")
      cmake.set(words[1], words.all.back());
  } else if (name == "separate_arguments") {
    cmake.set(words[0], listOf(splitShellWords(words.all.size() > 2 ? words.all.back()
                                                                    : cmake.valueOf(words[0]))));
  } else if (name == "aux_source_directory") {
    runFile({{"GLOB", "ARGN", words[0] + "/*.c*"}}, cmake);
    runList({{"APPEND", words[1], cmake.valueOf("ARGN")}}, cmake);
  } else if (const Strings output = words.after("RUN_OUTPUT_VARIABLE");
             name == "try_run" && !output.empty() && output[0].ends_with("COMPUTE_CAPABILITY")) {
    // A build that asks the GPU what it is fails without an answer.
    cmake.set(words[0], "0");
    cmake.set(words[1], "TRUE");
    cmake.set(output[0], "80");
  } else if (name.starts_with("find_") || name.starts_with("try_")) {
    cmake.setInCache(words[0], unknown(), false);
  } else if (name.starts_with("check_") && words.all.size() > 1) {
    cmake.setInCache(words.all.back(), unknown(), false);
  } else if (name == "execute_process") {
    for (const char* keyword : {"OUTPUT_VARIABLE", "RESULT_VARIABLE", "ERROR_VARIABLE"})
      for (const std::string& variable : words.after(keyword).take_front())
        cmake.setUnknown(variable);
  } else {
    return false;
  }
  return true;
}

} // namespace cudals::project::cmake
