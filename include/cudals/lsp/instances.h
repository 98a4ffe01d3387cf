#pragma once

#include "cudals/lsp/client.h"
#include "cudals/lsp/events.h"
#include "cudals/model/instances.h"
#include "cudals/scheduler/task.h"

namespace cudals::lsp {

struct Server;

/// Keeps what the project's translation units make of each open file: the instances of its
/// templates and, for a header, the findings and launches of its kernels.
///
/// A round of the search follows each complete analysis. It asks a job worker about one unit after
/// the other: a source about itself, a header about its includers. Requests are answered from the
/// last results, moved through the edits since, so typing never waits for an instantiation.
class Instances {
public:
  /// From a source down to the file that includes the header. Empty for the file by itself.
  using Chain = std::vector<std::string>;

  /// One template, as all the units together know it.
  struct Overview {
    /// Without what is known of the shown instance.
    model::Template described;
    bool isChosen = false;
  };

  /// How far the search has come in a file.
  struct State {
    std::vector<Overview> templates;
    bool isSearching = false;
    /// The sources that include the file: those that have been parsed, and the others.
    std::vector<std::string> parsed, unparsed;
    /// Why a unit could not be parsed, or not wholly.
    std::string problem;
  };

  explicit Instances(Server& server);
  ~Instances();

  /// These five know only the current version of an open file. The views are of the innermost
  /// template first, and last until the loop does anything else.
  std::vector<model::InstanceView> viewsOf(const DocumentPtr& document) const;
  State stateOf(const DocumentPtr& document) const;
  /// Those that includers make of the file's plain kernels and shown instances.
  std::vector<model::InstanceLaunch> launchesOf(const DocumentPtr& document) const;
  /// What the checks have seen of kernels in each includer.
  std::vector<model::KernelCoverage> coverageOf(const DocumentPtr& document) const;
  /// The document's source, but in the translation unit that has the shown instance of its kernel.
  scheduler::SourcePtr sourceForNvcc(const DocumentPtr& document) const;

  /// Calls `action` when the results are those of the current text, or after some seconds; and at
  /// once if the last round took longer than that.
  void whenKnown(const std::string& path, std::function<void()> action);
  /// The same for an editor that cannot be told to ask for `what` again; at once for the others.
  void beforeAnswering(const DocumentPtr& document, Refresh what, std::function<void()> action);
  /// Starts the round now, rather than after the complete analysis.
  void hurry(const std::string& path);

  /// Each of these calls `done` when the choice has taken effect. `instance` is one of the
  /// template's; `code` makes a new one; `includer` is one of `State::unparsed`.
  void choose(const std::string& path, const std::string& id, const std::string& instance,
              std::function<void()> done);
  void write(const std::string& path, const std::string& id, std::string code,
             std::function<void()> done);
  void lookIn(const std::string& path, const std::string& includer, std::function<void()> done);

  /// The results for an open file have changed.
  Event<DocumentPtr> updated;

private:
  class Search;
  Search* searchOf(const std::string& path) const;
  const Search* searchOf(const DocumentPtr& document) const;

  Server& server_;
  std::map<std::string, std::shared_ptr<Search>> searches_;
};

/// The lens on a template, and the command that chooses its instance.
void addInstanceMethods(Server& server);
/// The lens that says how much of a kernel the checks have seen, in its file or in its includers.
void addCoverageLens(Server& server);

} // namespace cudals::lsp
