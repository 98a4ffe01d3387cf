#pragma once

#include "cudals/lsp/events.h"
#include "cudals/scheduler/event_loop.h"

namespace cudals::lsp {

struct Server;

/// Notices changes on disk to what open files read, and to how they are compiled. It polls, because
/// editors need not watch files; those that do only make it notice sooner.
class FileWatcher {
public:
  explicit FileWatcher(Server& server);

  /// Calls `action` once all that has changed on disk by now has been acted on.
  void afterLook(std::function<void()> action);
  /// Adds files to those whose change calls for a new analysis of the open header `path`.
  void watchIncluders(const std::string& path, const std::vector<model::Dependency>& files);

private:
  /// By path. A file that does not exist has the empty stamp.
  using Stamps = std::map<std::string, FileStamp>;

  struct Watch {
    std::shared_ptr<const Stamps> expected = std::make_shared<Stamps>();
    /// The part of them that only the file's includers read.
    Stamps ofIncluders;
    bool missesInclude = false;
    /// The stamps that have caused an analysis, until one confirms them. Each causes only one,
    /// though that may be slow, fail, or never report the stamp as it is on disk.
    Stamps actedOn;

    /// Adds to `actedOn`, and says whether that changed it.
    bool isNews(const std::string& path, const FileStamp& stamp);
  };

  struct Findings {
    bool projectChanged = false;
    /// For each open file, what was expected of its headers, and those that differ.
    std::map<std::string, std::pair<std::shared_ptr<const Stamps>, Stamps>> files;
  };

  void registerWithEditor();
  void analysed(const DocumentPtr& document, const model::Analysis& analysis, Tier tier);
  void expect(const std::string& path, std::shared_ptr<const Stamps> stamps);
  void watchedFilesChanged(const Json& params);
  void look();
  static void compare(Findings& findings);
  void act(const Findings& findings);
  void invalidate(const std::string& path);

  Server& server_;
  scheduler::Timer timer_;
  std::map<std::string, Watch> watches_;
  bool looking_ = false;
  std::vector<std::function<void()>> awaitingLook_;
};

} // namespace cudals::lsp
