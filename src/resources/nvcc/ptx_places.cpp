#include "cudals/resources/complaints.h"
#include "cudals/resources/figures.h"
#include "cudals/text/strings.h"

#include <llvm/ADT/StringExtras.h>

#include <map>

namespace cudals::resources {
namespace {

using llvm::StringRef;

/// A file's number and a line, as `.loc` has them.
using Place = std::pair<int, int>;
using Places = std::vector<Place>;

constexpr std::size_t kMaxInlining = 100;

/// Follows the `.loc` directives of a module, and the calls that they were inlined at.
class LineTable {
public:
  void see(StringRef line) {
    if (!line.consume_front(".loc") || line.empty() || !llvm::isSpace(line.front()))
      return;
    const auto [own, rest] = line.split(',');
    const StringRef caller = rest.split("inlined_at").second.trim();
    current = {placeIn(own)};
    if (const auto known = byText_.find(caller); known != byText_.end())
      llvm::append_range(current, llvm::ArrayRef(known->second).take_front(kMaxInlining));
    else if (!caller.empty())
      current.push_back(placeIn(caller));
    byText_[own.trim()] = current;
  }

  /// From the inside out.
  Places current;

private:
  static Place placeIn(StringRef text) {
    Place place;
    for (int* number : {&place.first, &place.second})
      (text = text.ltrim()).consumeInteger(10, *number);
    return place;
  }

  std::map<StringRef, Places> byText_;
};

bool names(StringRef line, StringRef symbol) {
  const std::size_t at = symbol.empty() ? StringRef::npos : line.find(symbol);
  return at != StringRef::npos && (at == 0 || !text::isWordCharacter(line[at - 1])) &&
         line.substr(at + symbol.size()).take_while(text::isWordCharacter).empty();
}

Places placesOfLine(StringRef module, int wanted, bool isSyntaxError) {
  LineTable table;
  // Where the last statement was inline PTX, that is what lacks its end.
  Places ofAssembly;
  int number = 0;
  for (const StringRef written : llvm::split(module, '\n')) {
    if (number++ == wanted)
      return isSyntaxError && !ofAssembly.empty() ? ofAssembly : table.current;
    const StringRef line = written.trim();
    table.see(line);
    if (line == "// end inline asm")
      ofAssembly = table.current;
    else if (line.ends_with(";"))
      ofAssembly.clear();
  }
  return {};
}

/// The start of the kernel `symbol`, or else the first statement that uses it.
Places placesOfSymbol(StringRef module, StringRef symbol) {
  LineTable table;
  bool isInKernel = false;
  for (const StringRef written : llvm::split(module, '\n')) {
    const StringRef line = written.trim();
    table.see(line);
    if (!table.current.empty() &&
        (isInKernel || (!line.starts_with(".") && !line.starts_with("//") && names(line, symbol))))
      return table.current;
    if (line.contains(".entry ") && names(line, symbol)) {
      isInKernel = true;
      table.current.clear();
    }
  }
  return {};
}

} // namespace

void traceToSource(Complaint& complaint, std::string_view module) {
  const std::string symbol =
      StringRef(complaint.message).split('\'').second.split('\'').first.str();
  const Places places = complaint.trail.empty()
                            ? placesOfSymbol(module, symbol)
                            : placesOfLine(module, complaint.trail.front().line,
                                           StringRef(complaint.message).contains("Parsing error"));
  std::map<int, std::string> files;
  for (const StringRef written : llvm::split(module, '\n'))
    if (StringRef line = written.ltrim(); line.consume_front(".file"))
      if (int number = 0; !line.ltrim().consumeInteger(10, number))
        files[number] = line.split('"').second.split('"').first;
  complaint.trail.clear();
  for (const auto& [file, line] : places)
    if (files.contains(file) && line > 0)
      complaint.trail.push_back({files[file], line - 1});
  if (symbol.starts_with("_Z"))
    text::replaceAll(complaint.message, symbol, namedKernel(symbol).name);
}

} // namespace cudals::resources
