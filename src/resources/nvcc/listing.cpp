#include "cudals/resources/listing.h"

#include "cudals/resources/kernel_costs.h"
#include "cudals/support/cache.h"
#include "cudals/support/hash.h"
#include "cudals/text/decoding.h"
#include "cudals/text/escaping.h"
#include "cudals/text/line_index.h"

#include <fmt/format.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <filesystem>

namespace cudals::resources {
namespace {

using llvm::StringRef;

std::vector<std::string> trimmedLines(std::string_view text) {
  const text::LineIndex index(text);
  std::vector<std::string> lines;
  lines.reserve(index.lineCount());
  for (int number = 0; number < index.lineCount(); ++number)
    lines.push_back(StringRef(index.line(number)).trim().str());
  return lines;
}

/// Builds a routine's text, quoting a source line wherever the code moves on to another.
class RoutineWriter {
public:
  void moveTo(std::string comment) {
    if (!comment.empty())
      pending_ = std::move(comment);
  }

  void add(StringRef line) {
    if (line.trim().empty())
      return;
    if (pending_ != shown_)
      text_ += fmt::format("\n{}\n", shown_ = pending_);
    text_ += line.rtrim();
    text_ += '\n';
  }

  Routine finish(StringRef symbol) {
    Routine routine{symbol.str(), std::move(text_)};
    *this = {};
    return routine;
  }

private:
  std::string text_;
  std::string pending_;
  std::string shown_;
};

StringRef quotedPart(StringRef line) {
  return line.split('"').second.split('"').first;
}

/// The name in a line such as `.visible .func (.param .b32 r) name(`. Empty for any other line.
StringRef declaredSymbol(StringRef line) {
  if (!line.starts_with("."))
    return {};
  StringRef rest = line.split(line.contains(".entry ") ? ".entry " : ".func ").second.ltrim();
  if (rest.starts_with("("))
    rest = rest.split(')').second;
  return rest.split('(').first.trim();
}

bool isSymbolCharacter(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '$';
}

/// `chosen`, and what they name of `others`, directly or not.
void addCallees(llvm::SetVector<const Routine*>& chosen,
                const llvm::StringMap<const Routine*>& others) {
  for (std::size_t i = 0; i < chosen.size() && !others.empty(); ++i) {
    for (StringRef line : llvm::split(chosen[i]->text, '\n')) {
      if (line.starts_with("//"))
        continue;
      while (!(line = line.drop_until(isSymbolCharacter)).empty()) {
        if (const Routine* callee = others.lookup(line.take_while(isSymbolCharacter)))
          chosen.insert(callee);
        line = line.drop_while(isSymbolCharacter);
      }
    }
  }
}

bool isOfDeviceRuntime(StringRef symbol) {
  return symbol == "vprintf" || symbol == "malloc" || symbol == "free" ||
         symbol.starts_with("__") || symbol.starts_with("cuda");
}

void removeOldListings(const std::string& folder) {
  namespace fs = std::filesystem;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (fs::file_time_type::clock::now() - entry->last_write_time(ignored) > std::chrono::days(1))
      fs::remove_all(entry->path(), ignored);
  }
}

/// The cache's folder for listings, or without a cache a temporary one.
Result<std::string> listingFolder() {
  if (const std::optional<std::string> cache = cache::directory()) {
    std::string folder = *cache + "/listings";
    if (!llvm::sys::fs::create_directories(folder)) {
      removeOldListings(folder);
      return folder;
    }
  }
  llvm::SmallString<128> folder;
  if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("cudals-listing", folder))
    return Error{"cannot make a folder for the listing: " + error.message()};
  return std::string(folder);
}

} // namespace

SourceLines::SourceLines(const std::string& path, std::string_view text, Resolver resolve)
    : resolve_(std::move(resolve)), files_{{path, trimmedLines(text)}} {}

std::string SourceLines::comment(std::string_view name, int line) {
  const std::optional<std::string> path = resolve_(name);
  if (!path || line < 1)
    return "";
  const auto [file, isNew] = files_.try_emplace(*path);
  if (isNew)
    if (const Result<std::string> text = text::readTextFile(*path))
      file->second = trimmedLines(*text);
  return text::escapeTerminal(
      fmt::format("// {}:{}: {}", llvm::sys::path::filename(*path).str(), line,
                  std::cmp_less_equal(line, file->second.size()) ? file->second[line - 1] : ""));
}

std::vector<Routine> readPtx(std::string_view module, SourceLines& lines) {
  std::map<int, StringRef> files;
  for (StringRef line : llvm::split(module, '\n')) {
    line = line.ltrim();
    if (int number = 0;
        line.consume_front(".file") && llvm::to_integer(line.split('"').first.trim(), number, 10))
      files[number] = quotedPart(line);
  }

  std::vector<Routine> routines;
  RoutineWriter writer;
  StringRef symbol;
  // Blocks nest, and those of inline assembly may start at any column.
  std::ptrdiff_t depth = 0;
  for (const StringRef line : llvm::split(module, '\n')) {
    if (symbol.empty())
      symbol = declaredSymbol(line);
    if (symbol.empty())
      continue;
    llvm::SmallVector<StringRef> words;
    if (line.ltrim().starts_with(".loc"))
      llvm::SplitString(line, words);
    if (int file = 0, number = 0; words.size() > 2 && words[0] == ".loc" &&
                                  llvm::to_integer(words[1], file, 10) &&
                                  llvm::to_integer(words[2], number, 10)) {
      writer.moveTo(lines.comment(files[file], number));
      continue;
    }
    writer.add(line);
    const StringRef code = line.split("//").first.rtrim();
    depth += std::ranges::count(code, '{') - std::ranges::count(code, '}');
    if (depth > 0 || !(code.ends_with("}") || code.ends_with(";")))
      continue;
    Routine routine = writer.finish(std::exchange(symbol, {}));
    if (code.ends_with("}"))
      routines.push_back(std::move(routine));
    depth = 0;
  }
  return routines;
}

void readLaunchBounds(std::string_view module, std::vector<KernelFigures>& kernels) {
  StringRef symbol;
  for (StringRef line : llvm::split(module, '\n')) {
    if (const StringRef declared = declaredSymbol(line); !declared.empty())
      symbol = declared;
    if (!line.consume_front(".maxntid") && !line.consume_front(".reqntid"))
      continue;
    const auto kernel = std::ranges::find(kernels, symbol.str(), &KernelFigures::symbol);
    if (kernel == kernels.end())
      continue;
    std::int64_t threads = 1;
    for (const StringRef written : llvm::split(line, ','))
      if (std::uint16_t extent = 0; llvm::to_integer(written.trim(), extent, 10) && extent > 0)
        threads = std::min<std::int64_t>(threads * extent, kernel->mostThreads);
    kernel->mostThreads = static_cast<int>(threads);
  }
}

void addCalleeSpills(std::string_view module, const std::map<std::string, std::int64_t>& spills,
                     std::vector<KernelFigures>& kernels) {
  SourceLines nothing("", "", [](std::string_view) { return std::nullopt; });
  std::vector<Routine> routines = readPtx(module, nothing);
  const std::size_t defined = routines.size();
  for (const StringRef line : llvm::split(module, '\n'))
    if (line.starts_with(".extern .func") && !isOfDeviceRuntime(declaredSymbol(line)))
      routines.push_back({declaredSymbol(line).str()});
  llvm::StringMap<const Routine*> functions;
  for (const Routine& routine : routines)
    functions[routine.symbol] = &routine;
  std::vector<const Routine*> entries;
  for (const KernelFigures& kernel : kernels) {
    entries.push_back(functions.lookup(kernel.symbol));
    functions.erase(kernel.symbol);
  }
  for (const auto& [kernel, entry] : llvm::zip(kernels, entries)) {
    if (entry == nullptr)
      continue;
    llvm::SetVector<const Routine*> reached;
    reached.insert(entry);
    addCallees(reached, functions);
    // A call through a pointer or a virtual table may reach any of them.
    if (llvm::any_of(reached, [](const Routine* one) {
          return StringRef(one->text).contains(".callprototype");
        }))
      for (const Routine& routine : routines)
        if (functions.contains(routine.symbol))
          reached.insert(&routine);
    for (const Routine* callee : llvm::drop_begin(reached)) {
      if (callee >= routines.data() + defined)
        kernel.externalCallee = namedKernel(callee->symbol).name;
      else if (const auto spill = spills.find(callee->symbol); spill != spills.end())
        kernel.calleeSpillStoreBytes += spill->second;
    }
  }
}

std::vector<Routine> readSass(std::string_view disassembly, SourceLines& lines) {
  std::vector<Routine> routines;
  RoutineWriter writer;
  StringRef symbol;
  // An inlined instruction has a run of places, innermost first.
  bool placed = false;
  for (const StringRef line : llvm::split(disassembly, '\n')) {
    StringRef rest = line.trim();
    if (rest.consume_front(".section") && llvm::isSpace(rest.empty() ? '.' : rest.front())) {
      if (!symbol.empty())
        routines.push_back(writer.finish(symbol));
      symbol = rest.split(',').first.split(".text.").second;
    } else if (line.contains("//## File ")) {
      int number = 0;
      StringRef digits = line.split("\", line ").second;
      if (placed || digits.consumeInteger(10, number))
        continue;
      std::string comment = lines.comment(quotedPart(line), number);
      placed = !comment.empty();
      writer.moveTo(std::move(comment));
    } else if (!symbol.empty() && !rest.starts_with("//") && !rest.starts_with(".text.") &&
               (!line.ltrim().starts_with(".") || rest.ends_with(":"))) {
      placed = false;
      writer.add(line);
    }
  }
  if (!symbol.empty())
    routines.push_back(writer.finish(symbol));
  return routines;
}

std::string renderListing(const Compilation& compilation,
                          std::span<const KernelFigures* const> kernels, CodeKind kind) {
  llvm::StringMap<const Routine*> routines;
  for (const Routine& routine : kind == CodeKind::Ptx ? compilation.ptx : compilation.sass)
    routines[routine.symbol] = &routine;
  llvm::SetVector<const Routine*> chosen;
  llvm::StringMap<const KernelFigures*> figures;
  for (const KernelFigures* kernel : kernels) {
    figures[kernel->symbol] = kernel;
    if (const Routine* routine = routines.lookup(kernel->symbol))
      chosen.insert(routine);
  }
  for (const KernelFigures& kernel : compilation.kernels)
    routines.erase(kernel.symbol);
  addCallees(chosen, routines);

  std::string listing =
      fmt::format("// {} for {}, from {}\n", kind == CodeKind::Ptx ? "PTX" : "SASS",
                  compilation.architecture.name(), compilation.compiler);
  for (const Routine* routine : chosen) {
    listing += fmt::format("\n// {}\n", namedKernel(routine->symbol).signature);
    if (const KernelFigures* kernel = figures.lookup(routine->symbol))
      listing += fmt::format("// {}\n", summarize(*kernel));
    listing += routine->text;
  }
  return listing;
}

Result<std::string> saveListing(const std::string& sourcePath, std::string_view name,
                                std::string_view text) {
  const Result<std::string> parent = listingFolder();
  if (!parent)
    return parent.error();
  const std::string folder = fmt::format("{}/{}", *parent, hashHex(sourcePath).substr(0, 12));
  std::string file(StringRef(name).take_back(120));
  std::ranges::replace_if(file, [](char c) { return !llvm::isAlnum(c) && c != '.'; }, '_');
  std::string path = folder + "/" + file;
  if (const std::error_code error = llvm::sys::fs::create_directories(folder))
    return Error{fmt::format("cannot make {}: {}", folder, error.message())};
  if (const Status written = writeFileAtomically(path, text); !written)
    return written.error();
  return path;
}

} // namespace cudals::resources
