#pragma once

#include "cudals/model/analysis.h"
#include "cudals/model/source.h"

#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace cudals::cli::check {

/// The diagnostics of earlier runs. An entry holds while the binary, the source, the files that it
/// includes and the headers in the folders that it searches are the same. Each file and folder is
/// looked at once in this object's life. For any thread.
class ResultCache {
public:
  /// What an entry is about.
  struct Subject {
    const model::Source& source;
    /// Files below it count by their bytes, since a new checkout gives them new times.
    std::string root;
    /// The nvcc that may add findings, if any.
    std::string nvcc;
    /// Whether it includes that nvcc's verdict.
    bool isCompiled = false;
  };

  std::optional<std::vector<model::Diagnostic>> load(const Subject& subject);
  /// Stores nothing if an include was missing, or a file has changed since the parse read it.
  void store(const Subject& subject, const model::Analysis& analysis);

private:
  struct Content {
    std::optional<FileStamp> stamp;
    std::string hash;
  };
  struct Entry {
    std::string name;
    bool isFolder = false;
    bool isHeader = false;
  };

  std::string keyOf(const Subject& subject);
  /// A hash of all that the parse could have read, had it been made now.
  std::string stateOf(const Subject& subject, std::span<const std::string_view> dependencies);
  std::string headersInReach(const Subject& subject,
                             std::span<const std::string_view> dependencies);

  const std::optional<FileStamp>& stamp(const std::string& path);
  const Content& content(const std::string& path);
  const std::vector<Entry>& listing(const std::string& folder);

  std::mutex mutex_;
  std::unordered_map<std::string, std::optional<FileStamp>> stamps_;
  std::unordered_map<std::string, Content> contents_;
  std::unordered_map<std::string, std::vector<Entry>> listings_;
};

} // namespace cudals::cli::check
