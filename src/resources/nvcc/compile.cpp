#include "cudals/resources/compile.h"

#include "cudals/resources/listing.h"
#include "cudals/support/cache.h"
#include "cudals/support/hash.h"
#include "cudals/support/json.h"
#include "cudals/support/version.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <spdlog/spdlog.h>

#include <set>

#include <unistd.h>

namespace cudals::resources {
namespace {

using llvm::StringRef;

constexpr std::string_view kCacheKind = "nvcc";
constexpr std::uint64_t kMaxOutputBytes = std::uint64_t{1} << 30;

std::int64_t nowNanoseconds() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// A line such as `# 12 "a.h" 1`, by which a preprocessor says where the next line came from.
struct LineMarker {
  int line = 0;
  /// With its escapes.
  StringRef quotedName;

  static std::optional<LineMarker> parse(StringRef text) {
    LineMarker marker;
    if (!text.consume_front("# ") || text.consumeInteger(10, marker.line) ||
        !text.consume_front(" \""))
      return std::nullopt;
    marker.quotedName = text.rsplit('"').first;
    return marker;
  }
};

std::string unescaped(StringRef quoted) {
  std::string name;
  for (std::size_t i = 0; i < quoted.size(); ++i) {
    unsigned octal = 0;
    if (quoted[i] != '\\' || i + 1 == quoted.size()) {
      name += quoted[i];
    } else if (!quoted.substr(i + 1, 3).getAsInteger(8, octal)) {
      name += static_cast<char>(octal);
      i += 3;
    } else {
      name += quoted[++i];
    }
  }
  return name;
}

/// The lines of a failed run that say what is wrong.
std::string firstComplaints(StringRef log) {
  constexpr std::size_t kMostLines = 4;
  constexpr std::size_t kMostColumns = 400;
  std::vector<StringRef> all;
  std::vector<StringRef> errors;
  for (StringRef line : llvm::split(log, '\n')) {
    line = line.trim().take_front(kMostColumns);
    if (line.empty() || line.starts_with("ptxas info") || line.contains("in the compilation of"))
      continue;
    all.push_back(line);
    if (line.contains(": error") || line.contains("error   :") || line.contains("fatal") ||
        line.contains("catastrophic"))
      errors.push_back(line);
  }
  return llvm::join(llvm::ArrayRef(errors.empty() ? all : errors).take_front(kMostLines), "\n");
}

/// Starts the command from a script that is fixed; the shell passes the words after it on as they
/// are.
void supervise(Command& command, bool inBackground) {
  // If cudals is killed, only nvcc dies with it. The watcher then ends the tools that nvcc started.
  std::string script = "(while kill -0 $$ && /bin/sleep 0.5; do :; done; kill -0 $$ || kill -9 0)"
                       " >/dev/null 2>&1 & ";
  // Merely opening a file can start a run, so that must not be able to exhaust the machine.
  if (inBackground) {
    constexpr long kLeastKib = 2L << 20;
    const long machineKib = ::sysconf(_SC_PHYS_PAGES) * (::sysconf(_SC_PAGESIZE) / 1024);
    script += fmt::format("ulimit -d {} 2>&-; ", std::max(machineKib / 2, kLeastKib));
    // Below typing and diagnostics, but not so low that a busy machine never gets to it.
    command.niceness = 10;
  }
  script += R"(exec "$0" "$@")";
  command.arguments.insert(command.arguments.begin(),
                           {"-c", script, std::exchange(command.program, "/bin/sh")});
}

/// One run of nvcc in a folder of its own, and the reading of what it leaves there.
class Run {
public:
  Run(const Toolchain& toolchain, const Stage& stage, const PrivateFolder& folder,
      const CompileMode& mode)
      : toolchain_(toolchain), stage_(stage), folder_(folder), mode_(mode) {}

  Result<Compilation> compile(const Unit& unit, std::vector<Complaint>* errors) const {
    const std::int64_t started = nowNanoseconds();
    Compilation compilation{.architecture = unit.architecture, .compiler = compilerName()};
    std::vector<std::string> arguments = stage_.arguments;
    const Result<RunOutput> run = runNvcc(unit, arguments);
    if (!run)
      return run.error();
    const std::string log = run->errors + run->output;
    if (!run->termination.succeeded()) {
      if (errors != nullptr && speaksForBuild(compilation.compiler, unit.options))
        *errors = errorsOf(*run, std::move(arguments));
      return Error{fmt::format("{} failed for {}: {}", compilation.compiler,
                               unit.architecture.name(), reasonOf(*run))};
    }

    compilation.relocatable = llvm::is_contained(arguments, "-rdc=true");
    compilation.kernels = readPtxasLog(log, compilation.relocatable);
    if (compilation.relocatable)
      addCalleeSpills(output("ptx"), readSpills(log), compilation.kernels);
    if (!StringRef(log).contains(" barriers"))
      readBarriers(output("cubin"), compilation.kernels);
    locate(compilation.kernels);
    readLaunchBounds(output("ptx"), compilation.kernels);
    compilation.inputs = inputs(started);
    if (mode_.withCode)
      addCode(compilation, unit);
    return compilation;
  }

  Result<std::vector<Complaint>> judge(const Unit& unit) const {
    std::vector<std::string> arguments = stage_.arguments;
    const Result<RunOutput> run = runNvcc(unit, arguments);
    if (!run)
      return run.error();
    std::vector<Complaint> complaints = complaintsOf(*run);
    if (!run->termination.succeeded() &&
        llvm::none_of(complaints, std::mem_fn(&Complaint::isError)))
      return Error{fmt::format("{} failed: {}", compilerName(), reasonOf(*run))};
    return complaints;
  }

private:
  /// Adds `-rdc=true` to `arguments` if the code turns out to need it, and no command forbids it.
  Result<RunOutput> runNvcc(const Unit& unit, std::vector<std::string>& arguments) const {
    Result<RunOutput> run = execute(toolchain_.nvcc, arguments);
    if (!run || unit.options.relocatableDeviceCode != project::Switch::Unknown ||
        !needsSeparateCompilation(*run))
      return run;
    arguments.emplace_back("-rdc=true");
    return execute(toolchain_.nvcc, arguments);
  }

  /// Another major version of nvcc has other headers, and other compilers have other rules.
  static bool speaksForBuild(StringRef compiler, const project::CompileOptions& options) {
    return options.isBuiltWithNvcc() &&
           (!options.toolkit ||
            compiler.starts_with(fmt::format("nvcc {}.", options.toolkit->major)));
  }

  std::string reasonOf(const RunOutput& run) const {
    const std::string reason =
        firstComplaints(stage_.restorePaths(run.errors + run.output, folder_));
    return reason.empty() ? run.termination.describe() : reason;
  }

  /// Only line information leads from an error of ptxas to the source.
  std::vector<Complaint> errorsOf(const RunOutput& run, std::vector<std::string> arguments) const {
    if (!StringRef(run.errors).contains("ptxas") || llvm::is_contained(arguments, "-lineinfo"))
      return complaintsOf(run);
    arguments.emplace_back("-lineinfo");
    const Result<RunOutput> again = execute(toolchain_.nvcc, std::move(arguments));
    return complaintsOf(again ? *again : run);
  }

  /// Those about the code, with the workspace's paths.
  std::vector<Complaint> complaintsOf(const RunOutput& run) const {
    std::vector<Complaint> complaints = readComplaints(run.errors + run.output);
    for (Complaint& complaint : complaints) {
      if (complaint.tool == Complaint::Tool::Ptxas)
        traceToSource(complaint,
                      complaint.trail.empty() ? lastPtx() : ptxAt(complaint.trail.front()));
      complaint.message = stage_.restorePaths(std::move(complaint.message), folder_);
      for (Spot& spot : complaint.trail)
        spot.path = stage_.originalPath(spot.path, folder_)
                        .value_or(absolutePath(spot.path, folder_.root()));
      // The files that nvcc writes for itself are gone by the time anyone looks.
      std::erase_if(complaint.trail,
                    [&](const Spot& spot) { return isWithin(spot.path, folder_.root()); });
    }
    // The toolkit's own refusal of the host compiler is no fault of the code.
    std::erase_if(complaints, [](const Complaint& complaint) {
      return (!complaint.trail.empty() &&
              complaint.trail.front().path.ends_with("crt/host_config.h")) ||
             complaint.message == "#pragma once in main file";
    });
    return complaints;
  }

  std::string ptxAt(const Spot& spot) const {
    StringRef name = llvm::sys::path::filename(spot.path);
    return name.consume_front(Stage::kStem) && name.consume_front(".") ? output(name) : "";
  }

  /// nvcc stops at the first architecture that fails, so its PTX is the newest.
  std::string lastPtx() const {
    std::pair<std::int64_t, std::string> newest;
    std::error_code error;
    for (llvm::sys::fs::directory_iterator entry(folder_.root(), error), end;
         !error && entry != end; entry.increment(error))
      if (const auto stamp =
              entry->path().ends_with(".ptx") ? stampOf(entry->path()) : std::nullopt)
        newest = std::max(newest, {stamp->modifiedNanoseconds, entry->path()});
    return ptxAt({newest.second});
  }

  Result<RunOutput> execute(const std::string& program, std::vector<std::string> arguments) const {
    spdlog::debug("running {} {}", program, llvm::join(arguments, " "));
    Command command = confinedCommand(toolchain_, folder_, program, std::move(arguments));
    supervise(command, mode_.inBackground);
    return runCommand(command,
                      {.deadline = std::chrono::minutes(20), .isCancelled = mode_.isCancelled});
  }

  std::string output(std::string_view extension) const {
    Result<std::string> bytes =
        readFile(folder_.path(fmt::format("{}.{}", Stage::kStem, extension)), kMaxOutputBytes);
    return bytes ? std::move(*bytes) : "";
  }

  std::string compilerName() const {
    const Result<RunOutput> run = execute(toolchain_.nvcc, {"--version"});
    const StringRef number =
        run ? StringRef(run->output).split(", V").second.take_until(llvm::isSpace) : "";
    return number.empty() ? "nvcc" : "nvcc " + number.str();
  }

  static bool needsSeparateCompilation(const RunOutput& run) {
    const StringRef errors = run.errors;
    return !run.termination.succeeded() &&
           (errors.contains("Unresolved extern") || errors.contains("separate compilation"));
  }

  /// nvcc's translation of the device code to C has each kernel's symbol after a line marker. Its
  /// definition comes after its declaration.
  void locate(std::vector<KernelFigures>& kernels) const {
    llvm::StringMap<KernelFigures*> bySymbol;
    for (KernelFigures& kernel : kernels)
      bySymbol[kernel.symbol] = &kernel;
    const std::string translation = output("cudafe1.gpu");
    LineMarker place;
    for (const StringRef line : llvm::split(translation, '\n')) {
      if (const std::optional<LineMarker> marker = LineMarker::parse(line)) {
        place = *marker;
        continue;
      }
      llvm::SmallVector<StringRef> words;
      if (line.contains("__global__") && !place.quotedName.empty())
        llvm::SplitString(line.split("void ").second.split('(').first, words);
      if (KernelFigures* kernel = words.empty() ? nullptr : bySymbol.lookup(words.back())) {
        const std::string name = unescaped(place.quotedName);
        kernel->path = stage_.originalPath(name, folder_).value_or(absolutePath(name, "/"));
        kernel->line = std::max(place.line - 1, 0);
      }
      ++place.line;
    }
  }

  std::vector<Input> inputs(std::int64_t started) const {
    const std::string preprocessed = output("cpp1.ii");
    llvm::StringSet<> names;
    for (const StringRef line : llvm::split(preprocessed, '\n'))
      if (const std::optional<LineMarker> marker = LineMarker::parse(line))
        names.insert(marker->quotedName);

    std::vector<Input> inputs;
    std::set<std::string> absent;
    for (const StringRef quoted : names.keys()) {
      const std::string name = unescaped(quoted);
      const std::optional<std::string> original = stage_.originalPath(name, folder_);
      if (original ? *original == stage_.sourcePath
                   : !name.starts_with('/') || isWithin(name, folder_.root()))
        continue;
      Input input{original.value_or(name), {}, original.has_value()};
      input.stamp = stampOf(input.path);
      // What was saved during the run may have been read before that: make it count as changed.
      if (input.stamp && input.stamp->changedNanoseconds > started &&
          input.stamp->changedNanoseconds <= nowNanoseconds())
        input.stamp = FileStamp{};
      inputs.push_back(std::move(input));
      addRivals(name, absent);
    }
    for (const std::string& path : absent)
      inputs.push_back({path, std::nullopt, true});
    return inputs;
  }

  /// The places where a new header would be found before `name`.
  void addRivals(StringRef name, std::set<std::string>& absent) const {
    const auto [link, rest] = name.split('/');
    const auto found = llvm::find(stage_.searched, link);
    if (found == stage_.searched.end())
      return;
    for (const std::string& earlier : llvm::make_range(stage_.searched.begin(), found))
      if (std::string path = stage_.links.at(earlier) + "/" + rest.str(); !stampOf(path))
        absent.insert(std::move(path));
  }

  void addCode(Compilation& compilation, const Unit& unit) const {
    SourceLines lines(unit.path, unit.text, [&](std::string_view name) {
      return stage_.originalPath(unescaped(name), folder_);
    });
    compilation.ptx = readPtx(output("ptx"), lines);
    const std::optional<std::string> nvdisasm = findTool(toolchain_, "nvdisasm");
    if (!nvdisasm) {
      compilation.sassProblem = "nvdisasm was not found beside nvcc or on PATH (conda-forge has it "
                                "as cuda-nvdisasm)";
      return;
    }
    const Result<RunOutput> run =
        execute(*nvdisasm, {"-c", "-gi", fmt::format("{}.cubin", Stage::kStem)});
    if (run && run->termination.succeeded())
      compilation.sass = readSass(run->output, lines);
    else
      compilation.sassProblem =
          "nvdisasm failed: " + (run ? firstComplaints(run->errors) : run.error().message);
  }

  const Toolchain& toolchain_;
  const Stage& stage_;
  const PrivateFolder& folder_;
  const CompileMode& mode_;
};

Stage planWithHostCompiler(const Toolchain& toolchain, const Unit& unit, Stage::Goal goal) {
  Stage stage = Stage::plan(unit, goal);
  if (const std::optional<std::string> hostCompiler = findHostCompiler(toolchain))
    stage.arguments.push_back("-ccbin=" + *hostCompiler);
  return stage;
}

Result<PrivateFolder> setUp(const Toolchain& toolchain, const Stage& stage) {
  Result<PrivateFolder> folder = PrivateFolder::create(toolchain);
  if (folder)
    if (const Status written = stage.write(*folder); !written)
      return written.error();
  return folder;
}

std::string cacheKey(const Toolchain& toolchain, const Stage& stage, const Unit& unit,
                     bool withCode) {
  const auto identify = [](const std::optional<std::string>& program) {
    return program ? Json::array({*program, stampOf(*program)}) : Json();
  };
  return dumpJson(Json::array(
      {buildFingerprint(), stage, hashHex(unit.text), unit.options.relocatableDeviceCode,
       identify(toolchain.nvcc), identify(findHostCompiler(toolchain)),
       identify(findTool(toolchain, "gcc")), withCode,
       withCode ? identify(findTool(toolchain, "nvdisasm")) : Json(),
       StringRef(std::getenv("CPATH")).str(), StringRef(std::getenv("CPLUS_INCLUDE_PATH")).str()}));
}

/// CBOR, unlike JSON's text, keeps paths that are not UTF-8.
std::optional<Compilation> loadCached(const std::string& key) {
  const std::optional<std::string> bytes = cache::load(kCacheKind, key);
  if (!bytes)
    return std::nullopt;
  const Json stored = Json::from_cbor(*bytes, true, false);
  if (!stored.is_object())
    return std::nullopt;
  auto compilation = stored.get<Compilation>();
  if (!llvm::all_of(compilation.inputs, isUnchanged))
    return std::nullopt;
  return compilation;
}

} // namespace

Result<std::vector<Complaint>> judge(const Toolchain& toolchain, const Unit& unit) {
  const Stage stage = planWithHostCompiler(toolchain, unit, Stage::Goal::Verdict);
  const Result<PrivateFolder> folder = setUp(toolchain, stage);
  if (!folder)
    return folder.error();
  return Run(toolchain, stage, *folder, {}).judge(unit);
}

Result<Compilation> compile(const Toolchain& toolchain, const Unit& unit, const CompileMode& mode,
                            std::vector<Complaint>* errors) {
  Stage stage = planWithHostCompiler(toolchain, unit, Stage::Goal::Figures);
  if (mode.withCode && !llvm::is_contained(stage.arguments, "-lineinfo") &&
      !llvm::is_contained(stage.arguments, "-G"))
    stage.arguments.emplace_back("-lineinfo");
  const std::string key = cacheKey(toolchain, stage, unit, mode.withCode);
  if (std::optional<Compilation> cached = loadCached(key))
    return std::move(*cached);

  const Result<PrivateFolder> folder = setUp(toolchain, stage);
  if (!folder)
    return folder.error();
  Result<Compilation> compilation = Run(toolchain, stage, *folder, mode).compile(unit, errors);
  if (mode.isCancelled && mode.isCancelled())
    return Error{"the compilation was cancelled"};
  // Without its inputs, nothing would ever show the entry to be out of date.
  if (compilation && !compilation->inputs.empty()) {
    std::string bytes;
    Json::to_cbor(Json(*compilation), bytes);
    cache::store(kCacheKind, key, bytes);
  }
  return compilation;
}

} // namespace cudals::resources
