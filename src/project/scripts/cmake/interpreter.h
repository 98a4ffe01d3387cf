#pragma once

#include "model.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Regex.h>

namespace cudals::project::cmake {

/// A command's arguments, with their variables replaced and their lists split.
struct Words {
  std::vector<std::string> all;

  /// Empty past the end.
  const std::string& operator[](std::size_t index) const;
  llvm::ArrayRef<std::string> from(std::size_t index) const;
  bool has(llvm::StringRef keyword) const;
  /// What follows the first `keyword`, up to one of the space-separated `keywords`.
  llvm::ArrayRef<std::string> after(llvm::StringRef keyword, llvm::StringRef keywords = "") const;
};

/// One run of a project's scripts: its scopes and its flow of control.
class Interpreter {
public:
  Interpreter(Setting& setting, const Assumptions& assumptions, FileCache& files);
  Model run() &&;

  /// Nothing if it is not defined.
  std::optional<std::string> find(llvm::StringRef name) const;
  std::string valueOf(llvm::StringRef name) const { return find(name).value_or(""); }
  /// With `inParent`, in the scope around the present one. Without a value, it unsets.
  void set(const std::string& name, std::optional<std::string> value, bool inParent = false);
  void setUnknown(const std::string& name) { set(name, std::string(1, kUnknown)); }
  /// The first value stays, unless `isForced`.
  void setInCache(const std::string& name, std::string value, bool isForced);
  /// Whether a run that pins `name` changes what a user could change.
  bool isPinnable(llvm::StringRef name) const;
  bool isCommand(llvm::StringRef name) const { return functions_.contains(name.lower()); }

  /// Takes from the run's budget, which counts the bytes that it handles. False once that is gone.
  bool spend(std::size_t bytes);
  /// Nothing for a pattern that is not known, not valid, or too costly on `subjectBytes`.
  std::optional<llvm::Regex> regex(const std::string& pattern, std::size_t subjectBytes);
  void setMatches(llvm::ArrayRef<llvm::StringRef> groups);

  /// `path` from the present source folder, or from its build folder.
  std::string sourcePath(const std::string& path) const;
  std::string buildPath(const std::string& path) const;
  Properties& folderProperties() { return model.folders[folder_]; }
  const std::string& folder() const { return folder_; }
  const std::string& root() const { return setting_.root; }

  Model model;
  Properties globalProperties;
  /// The files that the scripts would write, by path.
  std::map<std::string, std::string> written;
  FileCache& files;

private:
  enum class Flow { Next, Break, Continue, Return };
  using Block = llvm::ArrayRef<Command>;
  using Scope = std::unordered_map<std::string, std::optional<std::string>>;
  struct Function {
    std::vector<std::string> parameters;
    Block body;
    bool isMacro = false;
    std::string folder;
  };

  std::string expand(llvm::StringRef text);
  Words expand(const Command& command, std::vector<bool>* quoted = nullptr);
  Flow runBlock(Block block);
  Flow runCommand(Block rest);
  Flow runIf(Block rest);
  Flow runLoop(const Command& header, Block body);
  std::vector<std::string> loopItems(const Words& words) const;
  Flow call(const Function& function, const Words& words);
  void runScript(const std::string& path);
  void include(const std::string& name);
  void enterFolder(const std::string& folder);
  void noteSkipped(Block clause, const Pins& pins);

  Setting& setting_;
  const Assumptions& assumptions_;
  std::vector<Scope> scopes_;
  std::unordered_map<std::string, std::string> cache_;
  std::unordered_map<std::string, Function> functions_;
  std::string folder_;
  std::set<std::string> guardedScripts_;
  std::set<std::pair<const Command*, std::string>> noted_;
  std::size_t spent_ = 0;
  int nesting_ = 0;
  int callDepth_ = 0;
};

/// What a condition comes to, and which variables would have to be pinned for each answer.
struct Verdict {
  /// Nothing if it is not known.
  std::optional<bool> truth;
  /// Nothing where no user could have it so, as with `WIN32`.
  std::optional<Pins> toHold = Pins{};
  std::optional<Pins> toFail = Pins{};
};

Verdict judge(const Words& condition, const std::vector<bool>& quoted, Interpreter& interpreter);

/// Each runs `name` and says so, if it is among the commands that work on values, or on targets.
bool runValueCommand(llvm::StringRef name, const Words& words, Interpreter& interpreter);
bool runTargetCommand(llvm::StringRef name, const Words& words, Interpreter& interpreter);

} // namespace cudals::project::cmake
