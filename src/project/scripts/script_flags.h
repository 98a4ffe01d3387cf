#pragma once

#include "file_cache.h"

#include <llvm/ADT/StringRef.h>

#include <map>

/// Build scripts are read, never run. Each reader follows its language as far as the files alone
/// decide, and leaves out what depends on a program, the machine or a download.
namespace cudals::project {

/// From the path at which a build would write a header to its text.
using GeneratedHeaders = std::map<std::string, std::string>;

/// What a build script says of one file.
struct ScriptFlags {
  /// Empty if there is no script.
  std::string path;
  std::vector<std::string> words;
  /// Whether the script has the file among its sources. If not, `words` are those of its
  /// neighbours.
  bool listsFile = false;
  /// Whether it compiles the file as CUDA, whatever its name.
  bool makesCuda = false;
  GeneratedHeaders generated;
};

/// Stands in a text for a part that is not known.
inline constexpr char kUnknown = '\1';

inline constexpr std::uint64_t kMaxScriptBytes = std::uint64_t{1} << 20;
/// The most that one variable holds. A value can double with each line.
inline constexpr std::size_t kMaxValueBytes = std::size_t{256} << 10;

inline bool isKnown(llvm::StringRef text) {
  return !text.contains(kUnknown);
}

/// Whether an option of this name turns a project's CUDA on, as `WITH_CUDA` and `GPU` do. Whoever
/// opens a CUDA file builds with it.
bool isCudaSwitch(llvm::StringRef name);

/// Whether a name speaks of another maker's GPUs, as `USE_ROCM` does.
bool isOtherGpuName(llvm::StringRef name);

/// The files under `root` that match the absolute `pattern`, in which `**` is any number of
/// folders.
std::vector<std::string> globFiles(const std::string& pattern, const std::string& root,
                                   FileCache& files);

/// `words` with what is not known left out. A macro whose value is a text keeps its place, since
/// code needs only that it exists.
std::vector<std::string> knownFlags(std::vector<std::string> words);

} // namespace cudals::project
