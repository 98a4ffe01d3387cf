#include "build_flags.h"
#include "compiler_drivers.h"
#include "environment.h"
#include "paths.h"

#include "cudals/project/file_kinds.h"
#include "cudals/project/words.h"
#include "cudals/text/strings.h"

#include <llvm/ADT/StringExtras.h>

namespace cudals::project {
namespace {

using llvm::StringRef;
using Words = llvm::ArrayRef<std::string>;

bool isSeparator(StringRef word) {
  return word == "&&" || word == ";" || word == "||" || word == "|";
}

bool isAssignment(StringRef word) {
  const auto [name, value] = word.split('=');
  return name.size() < word.size() && !name.empty() && llvm::all_of(name, text::isWordCharacter);
}

bool isLauncher(StringRef name) {
  return name.contains("launch") ||
         llvm::is_contained({"ccache", "sccache", "buildcache", "distcc", "icecc", "gomacc", "env",
                             "time", "nice", "cmake"},
                            name);
}

} // namespace

BuildFlags readCommand(Words words, const std::string& file, FlagSource source, FileCache& files) {
  std::map<std::string, std::string> environment;
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "HIP_PLATFORM"})
    environment[name] = environmentValue(name);

  for (; !words.empty(); words = words.drop_front()) {
    const StringRef word = words.front();
    if (word == "cd" && words.size() > 1) {
      words = words.drop_front();
      source.directory = absolutePath(words.front(), source.directory);
    } else if (isAssignment(word)) {
      environment[word.split('=').first.str()] = word.split('=').second;
    } else if (!isSeparator(word) && !isLauncher(nameOf(word)) && !word.starts_with("-") &&
               !llvm::all_of(word, llvm::isDigit)) {
      break;
    }
  }
  const std::string compiler = words.empty() ? "" : words.front();
  const StringRef name = nameOf(compiler);
  std::vector<std::string> given = words.drop_front(words.empty() ? 0 : 1).take_until(isSeparator);
  if (environment["HIP_PLATFORM"] == "nvidia" && name.starts_with("hipcc"))
    given.emplace_back("-D__HIP_PLATFORM_NVIDIA__");
  const DriverCall call = identifyDriver(compiler, given, file);
  const std::optional<Language> byName = sourceLanguage(file);
  const bool nvcc = call.dialect == Dialect::Nvcc;

  std::vector<std::string> all;
  if (nvcc && !environment["NVCC_CCBIN"].empty())
    all = {"-ccbin", environment["NVCC_CCBIN"]};
  if (nvcc)
    llvm::append_range(all, splitShellWords(environment["NVCC_PREPEND_FLAGS"]));
  llvm::append_range(all, call.words);
  if (nvcc)
    llvm::append_range(all, splitShellWords(environment["NVCC_APPEND_FLAGS"]));

  BuildFlags flags = readFlags(all, call.dialect, source, files);
  flags.cudaCompiler = call.cudaCompiler;
  flags.compiler =
      StringRef(compiler).contains('/') ? absolutePath(compiler, source.directory) : compiler;
  if (!flags.language) {
    flags.language = byName;
    if ((call.treatsCxxAsCuda && byName != Language::C) || (nvcc && isCudaHeaderName(file)))
      flags.language = Language::Cuda;
    else if (byName == Language::C && name.contains("++"))
      flags.language = Language::Cxx;
  }
  const Switch unsaid = nvcc ? Switch::Off : Switch::On;
  for (Switch* option : {&flags.extendedLambda, &flags.relaxedConstexpr})
    *option = *option == Switch::Unknown ? unsaid : *option;
  if (flags.relocatableDeviceCode == Switch::Unknown)
    flags.relocatableDeviceCode = Switch::Off;
  return flags;
}

} // namespace cudals::project
