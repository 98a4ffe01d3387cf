#include "cudals/resources/figures.h"
#include "cudals/text/strings.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Object/ELF.h>

#include <cstdlib>

namespace cudals::resources {
namespace {

using llvm::StringRef;

/// In relocatable code, a local kernel is `__nv_static_N_`, N characters, `_` and its usual symbol.
StringRef withoutModulePrefix(StringRef symbol) {
  StringRef rest = symbol;
  std::size_t length = 0;
  if (rest.consume_front("__nv_static_") && !rest.consumeInteger(10, length) &&
      length < rest.size() && length + 2 < rest.size())
    return rest.drop_front(length + 2);
  return symbol;
}

/// Takes over the demangler's text, without the `_INTERNAL_…::` that nvcc invents for a static
/// function in a template argument, and that differs from run to run.
std::string adopt(char* allocated) {
  std::string text;
  for (StringRef rest = allocated; !rest.empty();) {
    const std::size_t at = rest.find("_INTERNAL_");
    text += rest.take_front(at);
    rest = rest.substr(at);
    const StringRef word = rest.take_while(text::isWordCharacter);
    rest = rest.drop_front(word.size());
    if ((!text.empty() && text::isWordCharacter(text.back())) || !rest.consume_front("::"))
      text += word;
  }
  std::free(allocated);
  return text;
}

/// The number before `unit` in a list such as "Used 8 registers, 16 bytes smem"; else 0.
std::int64_t figure(StringRef line, StringRef unit) {
  const std::size_t end = line.find(unit);
  std::int64_t value = 0;
  if (end == StringRef::npos || line.take_front(end).rsplit(' ').second.getAsInteger(10, value))
    return 0;
  return value;
}

} // namespace

KernelFigures namedKernel(std::string_view symbol) {
  KernelFigures kernel{.symbol = std::string(symbol)};
  const std::string mangled = withoutModulePrefix(symbol).str();
  llvm::ItaniumPartialDemangler demangler;
  if (!mangled.starts_with("_Z") || demangler.partialDemangle(mangled.c_str()) ||
      !demangler.isFunction()) {
    kernel.name = kernel.signature = kernel.baseName = mangled;
    return kernel;
  }
  kernel.name = adopt(demangler.getFunctionName(nullptr, nullptr));
  kernel.signature = adopt(demangler.finishDemangle(nullptr, nullptr));
  kernel.baseName = adopt(demangler.getFunctionBaseName(nullptr, nullptr));
  return kernel;
}

void readBarriers(std::string_view cubin, std::vector<KernelFigures>& kernels) {
  // The count is in the flags of each kernel's section of code.
  constexpr unsigned kShift = 20;
  constexpr unsigned kMask = 0x1f;
  const auto file = llvm::expectedToOptional(llvm::object::ELF64LEFile::create(cubin));
  const auto sections = file ? llvm::expectedToOptional(file->sections()) : std::nullopt;
  if (!sections)
    return;
  llvm::StringMap<int> barriers;
  for (const auto& section : *sections)
    if (const auto name = llvm::expectedToOptional(file->getSectionName(section)))
      barriers[*name] = static_cast<int>((section.sh_flags >> kShift) & kMask);
  for (KernelFigures& kernel : kernels)
    kernel.barriers = barriers.lookup(".text." + kernel.symbol);
}

std::map<std::string, std::int64_t> readSpills(std::string_view log) {
  std::map<std::string, std::int64_t> spills;
  for (const StringRef part : llvm::drop_begin(llvm::split(log, "Function properties for "))) {
    const auto [symbol, rest] = part.split('\n');
    spills[symbol.trim().str()] = figure(rest.split('\n').first, " bytes spill stores");
  }
  return spills;
}

std::vector<KernelFigures> readPtxasLog(std::string_view log, bool relocatable) {
  std::vector<KernelFigures> kernels;
  StringRef described;
  for (const StringRef written : llvm::split(log, '\n')) {
    const StringRef line = written.rtrim();
    StringRef info = line.starts_with("ptxas info") ? line.split(':').second.ltrim() : "";
    if (info.consume_front("Compiling entry function '")) {
      kernels.push_back(namedKernel(info.split('\'').first));
    } else if (info.consume_front("Function properties for ")) {
      described = info;
    } else if (kernels.empty()) {
      continue;
    } else if (KernelFigures& kernel = kernels.back(); info.starts_with("Used ")) {
      kernel.registers = static_cast<int>(figure(info, " registers"));
      kernel.barriers = static_cast<int>(figure(info, " barriers"));
      kernel.staticSharedBytes = figure(info, " bytes smem");
    } else if (line.contains(" bytes stack frame") && described == kernel.symbol) {
      kernel.stackBytes = figure(line, " bytes stack frame");
      kernel.spillStoreBytes = figure(line, " bytes spill stores");
      kernel.spillLoadBytes = figure(line, " bytes spill loads");
    } else if (line.contains(" bytes stack frame") && !relocatable) {
      kernel.calleeSpillStoreBytes += figure(line, " bytes spill stores");
    }
  }
  return kernels;
}

} // namespace cudals::resources
