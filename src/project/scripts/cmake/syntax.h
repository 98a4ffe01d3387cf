#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

namespace cudals::project::cmake {

struct Argument {
  enum class Form { Bare, Quoted, Bracketed };
  /// As written, without its quotes or brackets. An inner parenthesis is an argument of its own.
  std::string text;
  Form form = Form::Bare;
};

struct Command {
  /// In lower case.
  std::string name;
  std::vector<Argument> arguments;
  /// For a command that opens a block, or a clause of an `if`: how many commands further on the
  /// next clause or the end stands.
  std::size_t length = 0;
};

/// The commands of a script. A block that is not closed runs to the end.
std::vector<Command> parseScript(llvm::StringRef text);

} // namespace cudals::project::cmake
