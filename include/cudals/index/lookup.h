#pragma once

#include "cudals/index/file_index.h"

#include <memory>
#include <string>
#include <vector>

/// Questions about symbols across files, answered from indexes alone.
namespace cudals::index {

/// The files of a project at one moment.
class Snapshot {
public:
  Snapshot() = default;
  explicit Snapshot(std::vector<std::shared_ptr<const FileIndex>> files)
      : files_(std::move(files)) {}

  /// Adds `file`, in place of any other of its path.
  void overlay(std::shared_ptr<const FileIndex> file);
  /// Adds what another translation unit makes of a file that is there already.
  void addView(std::shared_ptr<const FileIndex> file) { files_.push_back(std::move(file)); }
  const FileIndex* find(const std::string& path) const;
  const std::vector<std::shared_ptr<const FileIndex>>& files() const { return files_; }

private:
  std::vector<std::shared_ptr<const FileIndex>> files_;
};

/// A mention with its file. It lives as long as the snapshot that it is from.
struct Hit {
  const FileIndex* file = nullptr;
  const Mention* mention = nullptr;
  /// The symbol as that file's translation unit knows it.
  model::Target target() const;
  auto operator<=>(const Hit&) const = default;
};

/// What each file says of `target`. A workspace often holds many programs, each with its own `main`
/// and its own `kernel`. So two definitions count as one symbol only if files that use or declare
/// it connect them, and a file that sees no definition goes with those in the nearest folder.
std::vector<Hit> mentionsOf(const Snapshot& snapshot, const model::Target& target);

/// The locations in the following answers are sorted and have no repeats.
std::vector<Location> definitionsOf(const Snapshot& snapshot, const model::Target& target);
/// A use through a macro counts where the macro is used and where its body has the name. Those of
/// a virtual method include the calls of the methods that it overrides.
std::vector<Location> referencesTo(const Snapshot& snapshot, const model::Target& target,
                                   bool withDeclarations);
std::vector<Location> launchesOf(const Snapshot& snapshot, const model::Target& target);

/// The occurrences in `file` of what is named at `position`, in order and one for each range.
std::vector<Occurrence> highlightsAt(const FileIndex& file, Position position);

/// A symbol at its definition, or else at a declaration.
struct Item {
  model::Target target;
  Location location;
  /// Contains the location's range.
  Range extent;
};

/// The symbol where the file of `hit` defines it, or else declares it, if it does either.
std::optional<Item> itemInFile(const Hit& hit);
/// Nothing for a symbol that no file declares.
std::optional<Item> itemOf(const Snapshot& snapshot, const model::Target& target);

struct Call {
  /// The caller of an incoming call, and the callee of an outgoing one.
  Item other;
  /// In the caller's file.
  std::vector<Range> ranges;
};

/// A launch is a call.
std::vector<Call> incomingCalls(const Snapshot& snapshot, const model::Target& callee);
/// Those of the caller's definition in the file `path`.
std::vector<Call> outgoingCalls(const Snapshot& snapshot, model::SymbolId caller,
                                const std::string& path);

/// A class's direct bases, or what a method overrides directly.
std::vector<Item> parentsOf(const Snapshot& snapshot, const model::Target& target);
std::vector<Item> childrenOf(const Snapshot& snapshot, const model::Target& target);
/// Children, their children, and so on.
std::vector<Item> descendantsOf(const Snapshot& snapshot, const model::Target& target);

/// How many leading folders two paths share.
int sharedFolders(std::string_view first, std::string_view second);

} // namespace cudals::index
