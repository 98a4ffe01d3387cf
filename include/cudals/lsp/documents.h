#pragma once

#include "cudals/lsp/document.h"
#include "cudals/scheduler/worker_process.h"

#include <functional>

namespace cudals::lsp {

class Request;
struct Server;

/// The files that the editor has open, and the sources that workers get for them.
class Documents {
public:
  explicit Documents(Server& server);

  /// The current version of an open file, or null.
  DocumentPtr find(const std::string& path) const;
  std::vector<DocumentPtr> all() const;
  bool isCurrent(const DocumentPtr& document) const { return find(document->path) == document; }
  /// Whether an open file's text differs from that on disk.
  bool isUnsaved(const std::string& path) const;
  /// The open document with this URI, up to date with the open headers; or else the file as it is
  /// on disk.
  Result<DocumentPtr> get(const std::string& uri);
  /// The same for the `uri` of the object `named`. Null if that fails, which answers `request`.
  DocumentPtr getFor(const Request& request, const Json& named);
  Locations locations() const;

  /// Calls `use` on the loop with the document's source: at once, unless the project has yet to
  /// say how the file is compiled.
  void withSource(const DocumentPtr& document,
                  std::function<void(const scheduler::SourcePtr&)> use);

  /// What the last analyses of an open file read.
  void setDependencies(const std::string& path, const std::vector<std::string>& dependencies);

  /// Whether the source of `document` has each open header that it reads as the editor shows it.
  bool seesCurrentHeaders(const DocumentPtr& document) const;

  /// Replaces an open document with one of the same text, to be parsed anew.
  void invalidate(const std::string& path);
  /// Asks the project again how an open file is compiled, and invalidates it if that has changed.
  void reconfigure(const std::string& path);
  /// Calls `action` once no `reconfigure` of the file is under way: possibly at once.
  void whenConfigured(const std::string& path, std::function<void()> action);
  /// Sets the architecture that one open file shows, or with an empty path that of all files.
  void selectArchitecture(const std::string& path, std::optional<catalog::Architecture> chosen);
  std::optional<catalog::Architecture> selectedArchitecture(const std::string& path) const;

private:
  struct Entry {
    DocumentPtr document;
    std::string realPath;
    bool unsaved = false;
    std::optional<project::FileSetup> setup;
    /// Tells the answer to the last `reconfigure` from those to earlier ones; 0 once it has come.
    std::uint64_t setupRequest = 0;
    std::vector<std::function<void()>> awaitingSetup;
    /// By file name, since links may give a file several paths.
    std::multimap<std::string, std::string> dependencies;
  };

  void open(const Json& params);
  void change(const Json& params);
  void save(const Json& params);
  void close(const std::string& path);
  void replace(Entry& entry, Document next);
  void configure(const std::string& path, std::uint64_t request, project::FileSetup setup);
  scheduler::SourcePtr makeSource(const Document& document, const project::FileSetup& setup) const;
  static bool reads(const Entry& reader, const std::string& path, const std::string& real);

  Server& server_;
  std::map<std::string, Entry> open_;
  std::uint64_t setupRequests_ = 0;
  /// By path; the empty path is the default.
  std::map<std::string, catalog::Architecture> architectures_;
};

} // namespace cudals::lsp
