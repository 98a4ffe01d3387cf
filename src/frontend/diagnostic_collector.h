#pragma once

#include "cudals/model/diagnostic.h"
#include "cudals/project/compile_options.h"
#include "placement.h"

#include <clang/Basic/Diagnostic.h>

namespace clang {
class Sema;
}

namespace cudals::frontend {

/// Turns Clang's diagnostics into those of one file.
class DiagnosticCollector : public clang::DiagnosticConsumer {
public:
  /// With `ownsWholeUnit`, an error that nothing ties to the file goes on its first line. Without,
  /// it belongs to the file's includer, and is dropped.
  DiagnosticCollector(const project::CompileOptions& options, bool ownsWholeUnit)
      : options_(options), ownsWholeUnit_(ownsWholeUnit) {}

  /// Until this is called, diagnostics have no place.
  void setPlacement(const Placement& placement) { placement_ = &placement; }
  void setSema(const clang::Sema& sema) { sema_ = &sema; }
  /// Continues after those of a precompiled beginning.
  void startWith(const std::vector<model::Diagnostic>& earlier);

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override;

  /// The diagnostics so far, in the order in which they arose.
  const std::vector<model::Diagnostic>& result();
  /// The first error from before there was a placement: why Clang could not start.
  const std::string& startError() const { return startError_; }
  /// Whether the parser met the end of the main file in the middle of something.
  bool endedUnexpectedly() const { return endedUnexpectedly_; }
  bool hasTemplateErrors() const { return hasTemplateErrors_; }

private:
  struct Pending {
    model::Diagnostic diagnostic;
    clang::SourceLocation location;
    std::optional<Location> place;
    bool isPlaced = false;
  };

  void begin(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic);
  void addNote(const clang::Diagnostic& note);
  void addFix(const clang::Diagnostic& diagnostic, const std::string& title);
  bool placeAtInclude(Pending& pending) const;
  void flush();

  const project::CompileOptions& options_;
  bool ownsWholeUnit_;
  const Placement* placement_ = nullptr;
  const clang::Sema* sema_ = nullptr;
  std::optional<Pending> pending_;
  std::vector<model::Diagnostic> diagnostics_;
  std::set<std::pair<Range, std::string>> seen_;
  std::string startError_;
  bool headerIsMissing_ = false;
  bool endedUnexpectedly_ = false;
  bool hasTemplateErrors_ = false;
};

} // namespace cudals::frontend
