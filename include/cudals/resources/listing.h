#pragma once

#include "cudals/resources/figures.h"
#include "cudals/support/result.h"

#include <functional>
#include <map>
#include <span>

namespace cudals::resources {

/// Quotes the lines that generated code refers to.
class SourceLines {
public:
  /// From a file's name in the code to its path; nothing for a file that is not worth quoting.
  using Resolver = std::function<std::optional<std::string>(std::string_view)>;

  /// `text` is what was compiled of `path`. Other files are read from disk.
  SourceLines(const std::string& path, std::string_view text, Resolver resolve);

  /// Such as "// a.cu:12: x += 1;", with `line` from 1. Empty if there is nothing to quote.
  std::string comment(std::string_view name, int line);

private:
  Resolver resolve_;
  std::map<std::string, std::vector<std::string>> files_;
};

/// The functions that a PTX module defines.
std::vector<Routine> readPtx(std::string_view module, SourceLines& lines);

/// Sets `mostThreads` of the kernels that have launch bounds in the PTX module.
void readLaunchBounds(std::string_view module, std::vector<KernelFigures>& kernels);

/// For relocatable code: gives each kernel the `spills` of the functions that it may reach in the
/// PTX module, and names one that it calls outside the module.
void addCalleeSpills(std::string_view module, const std::map<std::string, std::int64_t>& spills,
                     std::vector<KernelFigures>& kernels);

/// The functions in the output of `nvdisasm -c -gi`.
std::vector<Routine> readSass(std::string_view disassembly, SourceLines& lines);

enum class CodeKind { Ptx, Sass };

/// The code of `kernels`, and of the functions that they call, under a heading.
std::string renderListing(const Compilation& compilation,
                          std::span<const KernelFigures* const> kernels, CodeKind kind);

/// Writes a listing where an editor can open it, and returns its path. The same source and name
/// give the same path; listings that are a day old are removed.
Result<std::string> saveListing(const std::string& sourcePath, std::string_view name,
                                std::string_view text);

} // namespace cudals::resources
