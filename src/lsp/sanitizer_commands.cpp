#include "resource_methods.h"

#include "cudals/resources/sanitizer.h"
#include "cudals/text/decoding.h"
#include "cudals/text/strings.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

namespace cudals::lsp {
namespace {

using resources::SanitizerFindings;

constexpr const char* kOwner = "sanitizer";
constexpr std::chrono::milliseconds kPollInterval(400);

/// Moves a range of the saved text to where it is in `open`. One that has been edited stays on its
/// line, as far as that can be told.
Range inEditor(const Range& range, const text::Change& change, const Document& open) {
  if (const std::optional<Range> moved = change.move(range))
    return *moved;
  const int line = std::min(range.start.line, change.newEnd.line);
  return {{line, 0}, {line, static_cast<int>(open.lines().line(line).size())}};
}

/// Shows one report at a time, and reads it again whenever it changes.
class ReportFollower {
public:
  explicit ReportFollower(Server& server) : server_(server), timer_(server.loop) {}

  /// A report that cannot be read leaves the present one in place.
  void load(const Request& request, const std::string& path) {
    read(path, [this, request, path, number = ++commandCount_](const Reading& reading) {
      if (number != commandCount_) {
        request.fail("another command has replaced this one", rpc::ErrorCode::RequestCancelled);
      } else if (!reading.findings) {
        request.fail(reading.findings.error().message);
      } else {
        path_ = path;
        remarks_.clear();
        show(reading, true);
        request.reply({{"diagnostics", countOf(*reading.findings)},
                       {"remarks", sentencesOf(*reading.findings)}});
      }
    });
  }

  void clear() {
    ++commandCount_;
    ++showCount_;
    timer_.stop();
    shown_.clear();
    server_.diagnostics.clear(kOwner);
  }

private:
  struct Reading {
    /// From before the file was read.
    std::optional<FileStamp> stamp;
    Result<SanitizerFindings> findings;
  };

  static std::size_t countOf(const SanitizerFindings& findings) {
    std::size_t count = 0;
    for (const auto& [path, diagnostics] : findings.diagnostics)
      count += diagnostics.size();
    return count;
  }

  static std::vector<std::string> sentencesOf(const SanitizerFindings& findings) {
    std::vector<std::string> sentences = findings.remarks;
    llvm::append_range(sentences, findings.gaps);
    return sentences;
  }

  /// Without a workspace, the folders of the open files are searched.
  std::vector<std::string> searchedFolders() const {
    std::vector<std::string> folders = server_.roots();
    if (folders.empty())
      for (const DocumentPtr& document : server_.documents.all())
        folders.push_back(llvm::sys::path::parent_path(document->path).str());
    return folders;
  }

  void read(const std::string& path, std::function<void(const Reading&)> done) {
    server_.inBackground(
        [path, folders = searchedFolders()] {
          return Reading{stampOf(path), resources::loadSanitizerReport(path, folders)};
        },
        std::move(done));
  }

  void poll() {
    if (stampOf(path_) == stamp_) {
      timer_.start(kPollInterval, [this] { poll(); });
      return;
    }
    read(path_, [this, number = showCount_](const Reading& reading) {
      if (number == showCount_)
        show(reading, false);
    });
  }

  /// A report that has gone, or is being written anew, shows nothing until it is back.
  void show(const Reading& reading, bool announce) {
    ++showCount_;
    stamp_ = reading.stamp;
    SanitizerFindings findings = reading.findings ? *reading.findings : SanitizerFindings{};
    tell(findings, announce);
    followUnsavedEdits(findings);
    for (const std::string& path : std::exchange(shown_, {}))
      if (!findings.diagnostics.contains(path))
        server_.diagnostics.set(kOwner, path, {});
    for (auto& [path, diagnostics] : findings.diagnostics) {
      shown_.push_back(path);
      server_.diagnostics.set(kOwner, path, std::move(diagnostics));
    }
    timer_.start(kPollInterval, [this] { poll(); });
  }

  /// While a report grows it is cut off, so only a finished one gets to add remarks.
  void tell(const SanitizerFindings& findings, bool announce) {
    std::vector<std::string> news;
    for (const std::string& remark : sentencesOf(findings))
      if ((announce || findings.isComplete) && remarks_.insert(remark).second)
        news.push_back(remark);
    if (!announce && news.empty())
      return;
    const MessageType type = news.empty() ? MessageType::Information : MessageType::Warning;
    news.insert(news.begin(),
                fmt::format("cudals: {} in {}",
                            text::counted(static_cast<std::int64_t>(countOf(findings)), "finding"),
                            llvm::sys::path::filename(path_).str()));
    server_.client.showMessage(type, llvm::join(news, "; "));
  }

  /// The report's lines are those of the files on disk.
  void followUnsavedEdits(SanitizerFindings& findings) const {
    for (const DocumentPtr& open : server_.documents.all()) {
      if (!server_.documents.isUnsaved(open->path))
        continue;
      Result<std::string> saved = text::readTextFile(open->path);
      if (!saved)
        continue;
      const text::Change change =
          text::Change::between(text::Buffer(std::move(*saved)), *open->buffer);
      for (auto& [path, diagnostics] : findings.diagnostics) {
        for (model::Diagnostic& diagnostic : diagnostics) {
          if (path == open->path)
            diagnostic.range = inEditor(diagnostic.range, change, *open);
          for (model::Note& note : diagnostic.notes)
            if (note.location.path == open->path)
              note.location.range = inEditor(note.location.range, change, *open);
        }
      }
    }
  }

  Server& server_;
  scheduler::Timer timer_;
  std::string path_;
  std::optional<FileStamp> stamp_;
  std::vector<std::string> shown_;
  std::set<std::string> remarks_;
  /// These tell a reading that is still wanted from one that has been overtaken.
  std::uint64_t commandCount_ = 0;
  std::uint64_t showCount_ = 0;
};

} // namespace

void addSanitizerCommands(Server& server) {
  const auto follower = std::make_shared<ReportFollower>(server);
  server.methods.onCommand("cudals.loadSanitizerReport", [&server, follower](const Request& request,
                                                                             const Json& argument) {
    const auto written = argument.at("path").get<std::string>();
    const std::vector<std::string> roots = server.roots();
    follower->load(request, written.starts_with("file:")
                                ? pathOfDocument(written)
                                : absolutePath(written, roots.empty() ? "" : roots.front()));
  });
  server.methods.onCommand("cudals.clearSanitizerReport",
                           [follower](const Request& request, const Json&) {
                             follower->clear();
                             request.reply(nullptr);
                           });
}

} // namespace cudals::lsp
