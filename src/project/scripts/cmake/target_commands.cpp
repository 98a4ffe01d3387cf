// The commands that make targets, and set the properties of targets, folders and sources.

#include "interpreter.h"
#include "lists.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace cudals::project::cmake {
namespace {

using llvm::StringRef;
using Strings = llvm::ArrayRef<std::string>;

void append(Properties& properties, const std::string& name, const std::string& item) {
  std::string& list = properties[name];
  list += list.empty() ? item : ";" + item;
}

/// An item of `property`, as the property holds it.
std::string itemFor(StringRef property, const std::string& word, const Interpreter& cmake) {
  if ((property == "INCLUDE_DIRECTORIES" || property == "SOURCES") && !word.empty() &&
      !word.ends_with('>'))
    return cmake.sourcePath(word);
  return property == "COMPILE_DEFINITIONS" && word.starts_with("-D") ? word.substr(2) : word;
}

/// `target_sources` and its kin, which give `words` to the target, to its users, or to both.
void addToTarget(const Words& words, const std::string& property, Interpreter& cmake) {
  Target& target = cmake.model.targets[words[0]];
  StringRef reach = "PUBLIC";
  for (const std::string& word : words.from(1)) {
    if (isListed(word, "PUBLIC PRIVATE INTERFACE")) {
      reach = word;
    } else if (!isListed(word, "SYSTEM BEFORE AFTER")) {
      const std::string item = itemFor(property, word, cmake);
      cmake.spend(2 * item.size());
      if (reach != "INTERFACE")
        append(target.properties, property, item);
      if (reach != "PRIVATE")
        append(target.properties, "INTERFACE_" + property, item);
    }
  }
}

/// Also for the wrappers that modules bring, such as `cuda_add_library`.
void addTarget(const Words& words, Interpreter& cmake) {
  const std::string& name = words[words[0] == "NAME" || words[0] == "TARGET" ? 1 : 0];
  Target& target = cmake.model.targets[name];
  target.folder = cmake.folder();
  if (words[1] == "ALIAS") {
    target.properties["INTERFACE_LINK_LIBRARIES"] = target.properties["ALIASED_TARGET"] = words[2];
    return;
  }
  target.properties["TYPE"] = words[1] == "INTERFACE" ? "INTERFACE_LIBRARY" : "STATIC_LIBRARY";
  for (const std::string property :
       {"CUDA_STANDARD", "CXX_STANDARD", "C_STANDARD", "CUDA_ARCHITECTURES"})
    cmake.spend((target.properties[property] = cmake.valueOf("CMAKE_" + property)).size());
  bool inOptions = false;
  for (const std::string& word : words.from(1)) {
    inOptions |= word == "OPTIONS";
    if (inOptions)
      append(target.properties, "COMPILE_OPTIONS", word);
    else if (word.find_first_of(".\1") != std::string::npos)
      append(target.properties, "SOURCES", itemFor("SOURCES", word, cmake));
  }
}

/// The properties of what `set_property` calls `kind`.
Properties& propertiesOf(StringRef kind, const std::string& name, Interpreter& cmake) {
  if (kind == "TARGET")
    return cmake.model.targets[name].properties;
  if (kind == "SOURCE")
    return cmake.model.sources[cmake.sourcePath(name)];
  return kind == "DIRECTORY" ? cmake.folderProperties() : cmake.globalProperties;
}

/// `set_target_properties` and its kin.
void setProperties(StringRef kind, const Words& words, Interpreter& cmake) {
  const Strings pairs = words.after("PROPERTIES");
  for (const std::string& name : words.from(0).take_until(
           [](StringRef word) { return word == "PROPERTIES" || word.ends_with("DIRECTORY"); })) {
    Properties& properties = propertiesOf(kind, name, cmake);
    for (std::size_t index = 0;
         index + 1 < pairs.size() && cmake.spend(pairs[index + 1].size() + 1); index += 2)
      properties[pairs[index]] = pairs[index + 1];
  }
}

void setProperty(const Words& words, Interpreter& cmake) {
  const Strings setting = words.after("PROPERTY");
  if (setting.empty() || words[0] == "CACHE")
    return;
  std::vector<std::string> names = words.after(words[0], "APPEND APPEND_STRING PROPERTY").vec();
  names.resize(std::max<std::size_t>(names.size(), 1));
  const std::string value = llvm::join(setting.drop_front(), ";");
  for (const std::string& name : names) {
    Properties& properties = propertiesOf(words[0], name, cmake);
    if (!cmake.spend(value.size()))
      return;
    if (words.has("APPEND"))
      append(properties, setting[0], value);
    else
      properties[setting[0]] = (words.has("APPEND_STRING") ? properties[setting[0]] : "") + value;
  }
}

void getProperty(const std::string& variable, const Properties& properties, Strings name,
                 const std::string& otherwise, Interpreter& cmake) {
  const auto found = name.empty() ? properties.end() : properties.find(name[0]);
  cmake.set(variable, found != properties.end() ? found->second : otherwise);
}

/// The header of `GenerateExportHeader`, whose macros only set the visibility of symbols.
void generateExportHeader(const Words& words, Interpreter& cmake) {
  const auto option = [&](StringRef keyword, const std::string& otherwise) {
    const Strings given = words.after(keyword);
    return given.empty() ? otherwise : given[0];
  };
  const std::string base = option("BASE_NAME", words[0]);
  std::string macro = option("PREFIX_NAME", "") + StringRef(base).upper();
  std::ranges::replace(macro, '-', '_');
  cmake
      .written[cmake.buildPath(option("EXPORT_FILE_NAME", StringRef(base).lower() + "_export.h"))] =
      fmt::format(
          "#pragma once\n#define {}\n#define {}\n#define {}\n#define {}_DEPRECATED_EXPORT\n",
          option("EXPORT_MACRO_NAME", macro + "_EXPORT"),
          option("NO_EXPORT_MACRO_NAME", macro + "_NO_EXPORT"),
          option("DEPRECATED_MACRO_NAME", macro + "_DEPRECATED"), macro);
}

} // namespace

bool runTargetCommand(StringRef name, const Words& words, Interpreter& cmake) {
  if (name.consume_front("target_")) {
    addToTarget(words, name.upper(), cmake);
  } else if (name.ends_with("add_library") || name.ends_with("add_executable") ||
             name.ends_with("add_module") || name.starts_with("cuda_compile")) {
    addTarget(words, cmake);
  } else if (isListed(name, "include_directories cuda_include_directories link_libraries "
                            "add_definitions add_compile_options add_compile_definitions")) {
    name.consume_front("add_");
    name.consume_front("cuda_");
    for (const std::string& word : words.all) {
      // `add_definitions` takes any flags, also several in one word.
      const std::string item = name == "definitions" ? "SHELL:" + word : word;
      const bool isMacro =
          name == "definitions" && word.starts_with("-D") && !StringRef(word).contains(" -");
      const std::string property = isMacro                 ? "COMPILE_DEFINITIONS"
                                   : name == "definitions" ? "COMPILE_OPTIONS"
                                                           : name.upper();
      if (!isListed(word, "SYSTEM BEFORE AFTER"))
        append(cmake.folderProperties(), property, itemFor(property, isMacro ? word : item, cmake));
    }
  } else if (name == "set_target_properties" || name == "set_source_files_properties") {
    setProperties(name.contains("target") ? "TARGET" : "SOURCE", words, cmake);
  } else if (name == "set_property") {
    setProperty(words, cmake);
  } else if (name == "get_property") {
    getProperty(words[0], propertiesOf(words[1], words[2], cmake), words.after("PROPERTY"), "",
                cmake);
  } else if (name == "get_target_property") {
    getProperty(words[0], propertiesOf("TARGET", words[1], cmake), words.from(2),
                words[0] + "-NOTFOUND", cmake);
  } else if (name == "generate_export_header") {
    generateExportHeader(words, cmake);
  } else {
    return false;
  }
  return true;
}

} // namespace cudals::project::cmake
