#include "cudals/resources/staging.h"

#include "cudals/support/files.h"
#include "cudals/text/line_index.h"
#include "cudals/text/strings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <set>

namespace cudals::resources {
namespace {

using llvm::StringRef;
using project::Switch;
using text::replaceAll;

// A quoted include is sought in the private folder first, so no real header may have these names.
constexpr const char* kSource = "cudals-unit.cu";
constexpr const char* kDefines = "cudals-defines.h";
constexpr const char* kForced = "cudals-forced.h";

std::string linkTo(Stage& stage, StringRef target) {
  for (const auto& [name, known] : stage.links)
    if (known == target)
      return name;
  std::string name = fmt::format("cudals-{}", stage.links.size());
  stage.links.emplace(name, target);
  return name;
}

/// The copy does not stand beside the original's neighbours, so it includes them through `link`.
std::string redirectIncludes(std::string_view text, const std::string& folder, StringRef link) {
  const text::LineIndex lines(text);
  std::string copy;
  for (int number = 0; number < lines.lineCount(); ++number) {
    const StringRef line = lines.line(number);
    StringRef rest = line;
    const auto skip = [&](StringRef word) { return (rest = rest.ltrim()).consume_front(word); };
    const bool isQuoted = skip("#") && skip("include") && skip("\"") && !rest.starts_with("/");
    if (isQuoted && llvm::sys::fs::is_regular_file(folder + "/" + rest.split('"').first))
      copy += (line.drop_back(rest.size()) + link + "/" + rest).str();
    else
      copy += line;
    copy += '\n';
  }
  return copy;
}

/// What `-D` or `-U` does, as a directive. The blank line ends one whose last character is `\`.
std::string directiveFor(StringRef flag) {
  const StringRef body =
      flag.drop_front(2).take_until([](char c) { return c == '\n' || c == '\r'; });
  const auto [name, value] = body.split('=');
  std::string directive = fmt::format("#undef {}\n\n", name.split('(').first.str());
  if (flag.starts_with("-D"))
    directive +=
        fmt::format("#define {} {}\n\n", name.str(), body.contains('=') ? value.str() : "1");
  return directive;
}

std::string forcedInclude(Stage& stage, StringRef path) {
  const StringRef name = llvm::sys::path::filename(path);
  std::string spelled = path.str();
  if (name.find_first_of("\"\r\n") != StringRef::npos)
    spelled = linkTo(stage, path);
  else if (path.starts_with("/"))
    spelled = linkTo(stage, llvm::sys::path::parent_path(path)) + "/" + name.str();
  return fmt::format("#include \"{}\"\n", spelled);
}

/// Adds the flag if it names a folder of headers.
void addSearchFolder(Stage& stage, StringRef flag) {
  for (const StringRef option : {"-I", "-isystem", "-iquote", "-idirafter"}) {
    if (!flag.consume_front(option))
      continue;
    if (!flag.starts_with("/"))
      return;
    const std::string link = linkTo(stage, flag);
    stage.searched.push_back(link);
    if (option == "-I" || option == "-isystem")
      stage.arguments.insert(stage.arguments.end(), {option.str(), link});
    else
      stage.arguments.push_back(fmt::format("-Xcompiler={},{}", option.str(), link));
    return;
  }
}

/// The host compiler's flags that change what the device code means, or which of it is seen.
bool isHostDialectFlag(StringRef flag) {
  return llvm::is_contained({"-fopenmp", "-pthread", "-funsigned-char", "-fsigned-char",
                             "-fshort-wchar", "-fno-exceptions", "-fno-rtti", "-march=native",
                             "-mavx", "-mavx2", "-mfma", "-mf16c", "-mavx512f"},
                            flag);
}

/// nvcc knows no GNU dialects, and none after C++20.
std::optional<std::string> standardFlag(StringRef standard) {
  static const std::map<StringRef, const char*> kYears{
      {"98", "03"}, {"03", "03"}, {"0x", "11"}, {"11", "11"}, {"1y", "14"},
      {"14", "14"}, {"1z", "17"}, {"17", "17"}, {"2a", "20"}, {"20", "20"},
      {"2b", "20"}, {"23", "20"}, {"2c", "20"}, {"26", "20"}};
  const auto found = kYears.find(standard.split("++").second);
  if (found == kYears.end())
    return std::nullopt;
  return fmt::format("-std=c++{}", found->second);
}

std::string gencodeFlag(catalog::Architecture code, const std::string& made) {
  return fmt::format("-gencode=arch=compute_{},code={}", code.name().substr(3), made);
}

/// The virtual architecture from which the build makes the code for the unit's GPU.
catalog::Architecture virtualArchitectureOf(const Unit& unit) {
  catalog::Architecture code = unit.architecture;
  for (const project::Target& target : unit.options.targets)
    code = target.gpu == unit.architecture ? target.code : code;
  return code;
}

std::vector<std::string> verdictFlags(const project::CompileOptions& options) {
  std::vector<std::string> flags{"-c", "-lineinfo", "-Xcompiler=-fsyntax-only",
                                 "-Wno-deprecated-gpu-targets"};
  const std::vector<project::Target> targets = options.allTargets();
  for (const catalog::Architecture& code : options.architectures) {
    const std::size_t before = flags.size();
    for (const project::Target& target : targets)
      if (target.code == code)
        flags.push_back(gencodeFlag(code, target.gpu.name()));
    if (flags.size() == before)
      flags.push_back(gencodeFlag(code, "compute_" + code.name().substr(3)));
  }
  const project::WarningFlags& warnings = options.warnings;
  if (warnings.disabled)
    flags.emplace_back("-w");
  for (const std::string& kind : warnings.errorKinds)
    if (isShellSafe(kind))
      flags.push_back("-Werror=" + kind);
  for (const int number : warnings.suppressed)
    flags.push_back(fmt::format("-diag-suppress={}", number));
  for (const int number : warnings.promoted)
    flags.push_back(fmt::format("-diag-error={}", number));
  if (llvm::is_contained(options.arguments, "-Wno-deprecated-declarations"))
    flags.emplace_back("-Wno-deprecated-declarations");
  return flags;
}

void addCompilerFlags(Stage& stage, const Unit& unit, Stage::Goal goal) {
  const project::CompileOptions& options = unit.options;
  std::vector<std::string>& arguments = stage.arguments;
  if (goal == Stage::Goal::Verdict)
    arguments = verdictFlags(options);
  else
    arguments = {"-cubin", gencodeFlag(virtualArchitectureOf(unit), unit.architecture.name()),
                 "-Xptxas=-v", "-w"};
  // The dependencies, the kernels' lines and the PTX are in the intermediate files.
  arguments.insert(arguments.end(), {"-allow-unsupported-compiler", "--keep"});
  if (const std::optional<std::string> flag = standardFlag(options.standard))
    arguments.push_back(*flag);
  if (options.extendedLambda != Switch::Off || !options.isBuiltWithNvcc())
    arguments.emplace_back("--expt-extended-lambda");
  if (options.relaxedConstexpr != Switch::Off || !options.isBuiltWithNvcc())
    arguments.emplace_back("--expt-relaxed-constexpr");
  if (options.relocatableDeviceCode == Switch::On)
    arguments.emplace_back("-rdc=true");
  for (const std::string& flag : options.codegenFlags)
    if (flag.starts_with('-') && isShellSafe(flag) && flag.find('/') == std::string::npos)
      arguments.push_back(flag);
}

/// Libraries choose their kernels and name their namespaces by the whole build's architectures.
std::string architectureList(const Unit& unit) {
  std::set<int> numbers;
  for (const catalog::Architecture& architecture : unit.options.architectures)
    numbers.insert(architecture.number * 10);
  if (numbers.size() < 2 || !numbers.contains(virtualArchitectureOf(unit).number * 10))
    return "";
  return directiveFor(fmt::format("-D__CUDA_ARCH_LIST__={}", fmt::join(numbers, ",")));
}

} // namespace

Stage Stage::plan(const Unit& unit, Goal goal) {
  Stage stage{.sourcePath = unit.path};
  addCompilerFlags(stage, unit, goal);
  const std::string folder = llvm::sys::path::parent_path(unit.path).str();
  const std::string neighbours = linkTo(stage, folder);
  stage.searched.push_back(neighbours);

  std::string defines = goal == Goal::Figures ? architectureList(unit) : "";
  std::string forced;
  for (StringRef flag : unit.options.arguments) {
    if (flag.starts_with("-D") || flag.starts_with("-U"))
      defines += directiveFor(flag);
    else if (flag.consume_front("-include") || flag.consume_front("-imacros"))
      forced += forcedInclude(stage, flag);
    else if (isHostDialectFlag(flag))
      stage.arguments.push_back("-Xcompiler=" + flag.str());
    else
      addSearchFolder(stage, flag);
  }
  stage.files = {{kSource, redirectIncludes(unit.text, folder, neighbours)},
                 {kDefines, std::move(defines)},
                 {kForced, std::move(forced)}};
  // As `-D` does, `-imacros` takes effect before the header that nvcc includes by itself.
  stage.arguments.insert(stage.arguments.end(), {fmt::format("-Xcompiler=-imacros,{}", kDefines),
                                                 "-include", kForced, kSource});
  // For neighbours that a macro names. A folder that is listed twice would lose its first place.
  const auto isSourceFolder = [&](const std::string& link) {
    return llvm::sys::fs::equivalent(stage.links.at(link), folder);
  };
  if (llvm::none_of(llvm::drop_begin(stage.searched), isSourceFolder))
    stage.arguments.push_back("-Xcompiler=-idirafter," + neighbours);
  return stage;
}

Status Stage::write(const PrivateFolder& folder) const {
  for (const auto& [name, bytes] : files)
    if (Status written = writeFileAtomically(folder.path(name), bytes); !written)
      return written;
  for (const auto& [name, target] : links)
    if (const std::error_code error = llvm::sys::fs::create_link(target, folder.path(name)))
      return Error{fmt::format("cannot link to {}: {}", target, error.message())};
  return kOk;
}

std::optional<std::string> Stage::originalPath(std::string_view name,
                                               const PrivateFolder& folder) const {
  StringRef relative = name;
  relative.consume_front(folder.root() + "/");
  relative.consume_front("./");
  if (relative == kSource)
    return sourcePath;
  const auto [first, rest] = relative.split('/');
  const auto link = links.find(first.str());
  if (link == links.end())
    return std::nullopt;
  return rest.empty() ? link->second : absolutePath(rest, link->second);
}

std::string Stage::restorePaths(std::string message, const PrivateFolder& folder) const {
  replaceAll(message, folder.root() + "/", "");
  replaceAll(message, kSource, sourcePath);
  replaceAll(message, kDefines, "<command line>");
  replaceAll(message, kForced, "<command line>");
  for (const auto& [name, target] : links)
    replaceAll(message, name + "/", target + "/");
  return message;
}

} // namespace cudals::resources
