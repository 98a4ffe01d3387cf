#include "paths.h"
#include "python/interpreter.h"
#include "script_targets.h"

#include "cudals/project/words.h"

namespace cudals::project {
namespace {

using llvm::StringRef;
using python::Call;
using python::Value;

constexpr std::size_t kMaxTargets = 500;

/// The builders hand flags to a shell, and scripts count on that: `"-arch sm_80"` is two.
std::vector<std::string> flagsIn(const Value& list) {
  std::vector<std::string> words;
  if (!list.is(Value::Kind::List))
    return words;
  for (const std::string& text : list.texts())
    if (text.starts_with("-D") && !StringRef(text).contains(" -"))
      words.push_back(text);
    else
      llvm::append_range(words, splitShellWords(text));
  return words;
}

void addFolders(const Value& folders, const std::string& base, ScriptTarget& target) {
  for (const std::string& folder : folders.texts())
    if (isKnown(folder))
      target.common.push_back("-I" + absolutePath(folder, base));
}

/// `CUDAExtension(name, sources, …)`, and those of setuptools and pybind11.
ScriptTarget readExtension(const Call& call, const std::string& folder) {
  ScriptTarget target;
  addFolders(call("include_dirs"), folder, target);
  if (const Value macros = call("define_macros"); macros.is(Value::Kind::List))
    for (const Value& macro : *macros.items)
      if (const std::vector<std::string> parts = macro.texts(); !parts.empty())
        target.common.push_back("-D" + parts[0] + (parts.size() > 1 ? "=" + parts[1] : ""));
  for (const std::string& macro : call("undef_macros").texts())
    if (isKnown(macro))
      target.common.push_back("-U" + macro);
  const Value extra = call("extra_compile_args");
  const bool isSplit = extra.is(Value::Kind::Dict);
  target.flags[Language::Cuda] = flagsIn(isSplit ? extra.member("nvcc") : extra);
  target.flags[Language::Cxx] = flagsIn(isSplit ? extra.member("cxx") : extra);
  return target;
}

/// `torch.utils.cpp_extension.load(name, sources, …)`.
ScriptTarget readLoad(const Call& call, const std::string& folder) {
  ScriptTarget target;
  addFolders(call("extra_include_paths"), folder, target);
  target.flags[Language::Cuda] = flagsIn(call("extra_cuda_cflags"));
  target.flags[Language::Cxx] = flagsIn(call("extra_cflags"));
  return target;
}

} // namespace

ScriptTargets readPythonScript(const std::string& path, const std::string& root, FileCache& files) {
  const std::string folder = parentOf(path);
  ScriptTargets script{path};
  std::vector<ScriptTarget> uncertain;
  python::Interpreter interpreter(
      folder, root, files, [&](StringRef name, const Call& call) -> std::optional<Value> {
        const bool isLoad = name.ends_with("cpp_extension.load");
        if ((!isLoad && !name.ends_with("Extension")) || name.ends_with("BuildExtension") ||
            script.targets.size() + uncertain.size() == kMaxTargets)
          return std::nullopt;
        ScriptTarget target = isLoad ? readLoad(call, folder) : readExtension(call, folder);
        for (const std::string& source : call(1, "sources").texts())
          if (isKnown(source) && interpreter.spend(source.size() + folder.size()))
            target.sources.push_back(absolutePath(source, folder));
        (interpreter.isCertain() ? script.targets : uncertain).push_back(std::move(target));
        return Value();
      });
  interpreter.runScript(path, files.read(path, nullptr, kMaxScriptBytes).value_or(""));
  interpreter.runUncalled({"CUDAExtension(", "cuda_cflags"});
  llvm::append_range(script.targets, uncertain);
  return script;
}

} // namespace cudals::project
