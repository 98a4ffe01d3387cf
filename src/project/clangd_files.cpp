#include "configuration.h"
#include "lists.h"
#include "paths.h"

#include "cudals/project/words.h"
#include "cudals/text/strings.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/YAMLParser.h>

namespace cudals::project {
namespace {

using llvm::StringRef;
namespace yaml = llvm::yaml;

constexpr std::uint64_t kMaxClangdBytes = std::uint64_t{256} << 10;
constexpr std::size_t kMaxOpenings = 2000;
constexpr std::size_t kMaxPatternBytes = 500;

/// LLVM's parser recurses for each level. Brackets and markers that share a line bound how many
/// there can be, beyond those of indentation, which the file's size bounds.
bool mayNestDeeply(StringRef text) {
  std::size_t markers = 0;
  for (const StringRef line : splitLines(text))
    markers = std::max(markers, line.count("- ") + line.count("-\t") + line.count('?'));
  return text.count('[') + text.count('{') + markers > kMaxOpenings;
}

/// A scalar, or those of a sequence.
std::vector<std::string> scalars(yaml::Node* node) {
  std::vector<std::string> values;
  const auto add = [&](yaml::Node* item) {
    llvm::SmallString<64> storage;
    if (const auto* scalar = llvm::dyn_cast_or_null<yaml::ScalarNode>(item))
      values.push_back(scalar->getValue(storage).str());
  };
  if (auto* sequence = llvm::dyn_cast_or_null<yaml::SequenceNode>(node))
    for (yaml::Node& item : *sequence)
      add(&item);
  else
    add(node);
  return values;
}

void forEachMember(yaml::Node* node, llvm::function_ref<void(StringRef, yaml::Node*)> visit) {
  if (auto* mapping = llvm::dyn_cast_or_null<yaml::MappingNode>(node))
    for (yaml::KeyValueNode& member : *mapping)
      if (const std::vector<std::string> key = scalars(member.getKey()); key.size() == 1)
        visit(key[0], member.getValue());
}

/// Counted repeats and back references can take exponential time, and match no path here.
bool matchesAny(const std::vector<std::string>& patterns, StringRef path) {
  return llvm::any_of(patterns, [&](const std::string& pattern) {
    static const llvm::Regex kCostly(R"(\{|\\[0-9g])");
    return pattern.size() <= kMaxPatternBytes && !kCostly.match(pattern) &&
           llvm::Regex("^(" + pattern + ")$").match(path);
  });
}

/// A flag that only makes clangd swallow CUDA.
bool isWorkaround(StringRef argument) {
  if (argument.consume_front("-D") || argument.consume_front("-U"))
    return isListed(argument.split('=').first.split('(').first,
                    "__CUDACC__ __NVCC__ __CUDA__ __CUDA_ARCH__ __CUDACC_VER_MAJOR__ "
                    "__CUDACC_VER_MINOR__ __CUDACC_VER_BUILD__ __INTELLISENSE__ __global__ "
                    "__device__ __host__ __shared__ __constant__ __managed__ __forceinline__ "
                    "__launch_bounds__ __syncthreads __noinline__ __CUDA_ARCH_LIST__ __clang__");
  return argument.contains("__clang_cuda") || argument.contains("/lib/clang/");
}

BuildFlags readClangFlags(const std::vector<std::string>& words, const FlagSource& source,
                          FileCache& files) {
  BuildFlags flags = readFlags(words, Dialect::Clang, source, files);
  std::erase_if(flags.arguments, isWorkaround);
  return flags;
}

bool isRemoved(StringRef argument, StringRef pattern) {
  if (pattern.consume_back("*"))
    return argument.starts_with(pattern);
  return argument == pattern ||
         (isListed(pattern, "-I -D -U -isystem -iquote -include -std -march --sysroot") &&
          argument.starts_with(pattern));
}

} // namespace

void readClangdFile(const std::string& path, const std::string& file, FileCache& files,
                    ClangdFlags& flags) {
  std::optional<std::string> text = files.read(path, &flags.problems, kMaxClangdBytes);
  if (!text)
    return;
  // LLVM's YAML takes only UTF-8, even in a comment.
  text = text::validUtf8(*text);
  if (mayNestDeeply(*text)) {
    flags.problems.push_back({path, 0, "the YAML nests too deeply to be read"});
    return;
  }
  std::vector<Problem> problems;
  llvm::SourceMgr sources;
  sources.setDiagHandler(
      [](const llvm::SMDiagnostic& error, void* list) {
        static_cast<std::vector<Problem>*>(list)->push_back(
            {error.getFilename().str(), std::max(error.getLineNo() - 1, 0),
             "not valid YAML: " + error.getMessage().str()});
      },
      &problems);
  const std::string folder = parentOf(path);
  const StringRef relative = StringRef(file).substr(folder.size()).ltrim('/');
  yaml::Stream stream(llvm::MemoryBufferRef(*text, path), sources);
  for (yaml::Document& document : stream) {
    bool applies = true;
    ClangdFlags fragment;
    forEachMember(document.getRoot(), [&](StringRef section, yaml::Node* members) {
      forEachMember(members, [&](StringRef key, yaml::Node* value) {
        const std::vector<std::string> values = scalars(value);
        if (section == "If")
          applies &= (key == "PathMatch" && matchesAny(values, relative)) ||
                     (key == "PathExclude" && !matchesAny(values, relative));
        else if (section == "CompileFlags" && key == "Add")
          fragment.add = values;
        else if (section == "CompileFlags" && key == "Remove")
          fragment.remove = values;
        else if (section == "CompileFlags" && key == "CompilationDatabase" && !values.empty())
          fragment.database = values[0];
      });
    });
    if (!problems.empty()) {
      flags.problems.push_back(problems.front());
      return;
    }
    if (!applies)
      continue;
    fragment.remove.resize(std::min(fragment.remove.size(), kMaxNotes));
    std::erase_if(flags.add, [&](StringRef word) {
      return llvm::any_of(fragment.remove, [&](StringRef name) { return isRemoved(word, name); });
    });
    llvm::append_range(flags.add, fragment.add);
    for (const std::string& pattern : fragment.remove)
      noteOnce(flags.remove, pattern);
    if (!fragment.add.empty() || !fragment.remove.empty())
      flags.path = path;
    if (fragment.database == "None" || fragment.database == "Ancestors")
      flags.database = fragment.database == "None" ? "None" : "";
    else if (!fragment.database.empty())
      flags.database = absolutePath(fragment.database, folder);
  }
}

void ClangdFlags::applyTo(BuildFlags& flags, const std::string& directory, FileCache& files) const {
  const auto removed = [&](StringRef argument) {
    return llvm::any_of(remove, [&](StringRef pattern) { return isRemoved(argument, pattern); });
  };
  std::erase_if(flags.arguments, removed);
  BuildFlags added = readClangFlags(add, {directory, path}, files);
  // The file was written to get clangd through CUDA at all, often years ago, and the build knows
  // better.
  const bool hasCommand = !flags.compiler.empty();
  if (hasCommand)
    added.language.reset();
  if (hasCommand || !flags.architectures.empty())
    added.architectures.clear();
  if (nameOf(flags.compiler) == "nvcc")
    added.toolkitRoot.clear();
  const StringRef year = StringRef(added.standard).split("++").second;
  const StringRef built = StringRef(flags.standard).split("++").second;
  const bool isTooOld = flags.dialect == Dialect::Nvcc && isListed(year, "98 03 0x 11 1y 14");
  if (isTooOld || (!built.empty() && (hasCommand || built > year)))
    added.standard.clear();
  flags.append(added);
}

BuildFlags readCompileFlagsFile(const std::string& path, FileCache& files) {
  std::vector<Problem> problems;
  const std::string text = files.read(path, &problems).value_or("");
  std::vector<std::string> words;
  for (const StringRef line : splitLines(text))
    if (!line.trim().empty())
      words.push_back(line.trim().str());
  BuildFlags flags = readClangFlags(words, {parentOf(path), path}, files);
  llvm::append_range(flags.problems, problems);
  return flags;
}

} // namespace cudals::project
