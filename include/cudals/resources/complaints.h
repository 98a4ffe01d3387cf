#pragma once

#include "cudals/model/diagnostic.h"
#include "cudals/model/source.h"

#include <string>
#include <string_view>
#include <vector>

/// The errors and warnings of nvcc, ptxas and the host compiler.
namespace cudals::resources {

/// A place in a source file. Both numbers count from 0.
struct Spot {
  std::string path;
  int line = 0;
  std::optional<int> column;
  bool operator==(const Spot&) const = default;
};

struct Complaint {
  enum class Tool { FrontEnd, Ptxas, HostCompiler };

  Tool tool = Tool::FrontEnd;
  bool isError = true;
  std::string message;
  /// Where it arises, and then the instantiations and includes that lead there, from the inside
  /// out. Empty if the tool names no place.
  std::vector<Spot> trail;
  bool operator==(const Complaint&) const = default;
};

/// The complaints in nvcc's output, each once. ptxas names a line of the PTX, or no place at all.
std::vector<Complaint> readComplaints(std::string_view log);

/// Gives a complaint of ptxas the source lines that its line of `module`, or the symbol that it
/// names, came from, and spells that symbol as the source does. `module` is PTX with line
/// information.
void traceToSource(Complaint& complaint, std::string_view module);

/// `complaints` of a compilation of `source` or its includer, on the lines of `source`. Those of
/// the includer's other code are left out, as are warnings about other files.
std::vector<model::Diagnostic> diagnosticsOf(const std::vector<Complaint>& complaints,
                                             const model::Source& source);

/// Adds those of `found` that say anything new: nothing of their severity is on their line.
void addNews(std::vector<model::Diagnostic>& known, std::vector<model::Diagnostic> found);

} // namespace cudals::resources
