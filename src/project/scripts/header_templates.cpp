#include "header_templates.h"

#include "lists.h"
#include "paths.h"

#include "cudals/project/file_kinds.h"
#include "cudals/project/words.h"
#include "cudals/support/cache.h"
#include "cudals/support/hash.h"
#include "cudals/text/strings.h"

#include <fmt/format.h>
#include <llvm/Support/FileSystem.h>

namespace cudals::project {
namespace {

using llvm::StringRef;

std::string substitute(StringRef line, VariableLookup lookup, bool onlyAtSigns) {
  std::string result;
  bool inString = false;
  for (std::size_t at = 0; at < line.size() && result.size() < kMaxValueBytes; ++at) {
    const bool isBraced = !onlyAtSigns && line.substr(at).starts_with("${");
    const StringRef name =
        line[at] == '@' || isBraced
            ? line.substr(at + (isBraced ? 2 : 1)).take_while(text::isWordCharacter)
            : "";
    const std::size_t end = at + name.size() + (isBraced ? 2 : 1);
    if (name.empty() || !line.substr(end).starts_with(isBraced ? "}" : "@")) {
      inString ^= line[at] == '"';
      result += line[at];
      continue;
    }
    const std::optional<std::string> value = lookup(name);
    const StringRef before = StringRef(result).trim();
    if (value && isKnown(*value))
      result += *value;
    else if (!inString && (before.starts_with("#") || before.ends_with("=")) &&
             !before.ends_with("define"))
      result += '0';
    at = end;
  }
  return result;
}

std::string fillLine(StringRef line, VariableLookup lookup, bool onlyAtSigns) {
  StringRef rest = line.ltrim();
  const StringRef directive =
      rest.consume_front("#") ? rest.ltrim().take_while(text::isWordCharacter) : "";
  if (!isListed(directive, "cmakedefine cmakedefine01 mesondefine"))
    return substitute(line, lookup, onlyAtSigns);
  rest = rest.ltrim().drop_front(directive.size()).ltrim();
  const StringRef name = rest.take_while(text::isWordCharacter);
  const std::string value = lookup(name).value_or("");
  const bool isOn = isKnown(value) && !isOffValue(value);
  if (directive == "cmakedefine01")
    return fmt::format("#define {} {:d}", name.str(), isOn);
  if (directive == "mesondefine")
    return isOn || value == "0"
               ? fmt::format("#define {} {}", name.str(), value == "true" ? "" : value)
               : "";
  return isOn ? substitute("#define " + rest.str(), lookup, onlyAtSigns) : "";
}

} // namespace

bool isOffValue(StringRef value) {
  return value.empty() || value.ends_with("NOTFOUND") ||
         (value.size() < 7 && isListed(value.upper(), "0 OFF NO FALSE N IGNORE"));
}

std::string fillTemplate(StringRef text, VariableLookup lookup, bool onlyAtSigns) {
  std::string result;
  for (const StringRef line : splitLines(text))
    if (result.size() < kMaxScriptBytes)
      result += fillLine(line, lookup, onlyAtSigns) + "\n";
  return result;
}

std::string headerOfTemplate(StringRef name) {
  for (const char* ending : {".cmake.in", ".in", ".cmake", ".cmakein", ".meson"})
    if (name.consume_back(ending))
      return isHeaderName(name) ? name.str() : "";
  const auto [stem, extension] = name.rsplit(".in.");
  return !extension.empty() && isHeaderName(name) ? (stem + "." + extension).str() : "";
}

std::optional<std::string> storeHeader(const std::string& name, const std::string& text,
                                       FileCache& files) {
  const std::optional<std::string> cacheFolder = cache::directory();
  if (!cacheFolder || name.starts_with('/') || StringRef(name).contains(".."))
    return std::nullopt;
  std::string folder = *cacheFolder + "/generated/" + hashHex(name + '\0' + text);
  const std::string path = joinPath(folder, name);
  if (const Result<std::string> stored = readFile(path); !stored || *stored != text)
    if (llvm::sys::fs::create_directories(parentOf(path), true, llvm::sys::fs::owner_all) ||
        !writeFileAtomically(path, text))
      return std::nullopt;
  files.exists(path); // So that `refresh` notices a cache that was deleted.
  return folder;
}

} // namespace cudals::project
