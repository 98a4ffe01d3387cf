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

/// The results of earlier runs. An entry holds while the binary, the source and the bytes of the
/// files that it includes are the same, and nothing has appeared where an include was looked for.
/// Times do not count, since a new checkout has new ones and an archive gives all the same. Each
/// file is looked at once in this object's life. For any thread.
class ResultCache {
public:
  /// What an entry is about.
  struct Subject {
    const model::Source& source;
    /// The nvcc that may add findings, if any.
    std::string nvcc;
    /// Whether it includes that nvcc's verdict.
    bool isCompiled = false;
  };

  /// With only its diagnostics, its coverage and what is unchecked.
  std::optional<model::Analysis> load(const Subject& subject);
  /// Stores nothing if an include was missing, or a file has changed since the parse read it.
  void store(const Subject& subject, const model::Analysis& analysis);

private:
  struct Content {
    std::optional<FileStamp> stamp;
    std::string hash;
  };

  std::string keyOf(const Subject& subject);
  /// A hash of what is at these paths now.
  std::string stateOf(std::span<const std::string_view> paths);
  const Content& content(const std::string& path);

  std::mutex mutex_;
  std::unordered_map<std::string, Content> contents_;
};

} // namespace cudals::cli::check
