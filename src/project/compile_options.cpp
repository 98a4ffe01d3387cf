#include "cudals/project/compile_options.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSwitch.h>

namespace cudals::project {

bool WarningFlags::isErrorKind(std::string_view kind) const {
  return llvm::is_contained(errorKinds, kind);
}

bool WarningFlags::isError(int number) const {
  constexpr std::array kHostCallsFromBothSides{20011, 20013, 20014, 20015};
  return llvm::is_contained(promoted, number) || (number != 0 && isErrorKind("all-warnings")) ||
         (llvm::is_contained(kHostCallsFromBothSides, number) &&
          isErrorKind("cross-execution-space-call"));
}

int diagnosticNumber(std::string_view name) {
  int number = 0;
  if (!llvm::StringRef(name).getAsInteger(10, number))
    return number;
  return llvm::StringSwitch<int>(name)
      .Case("integer_sign_change", 68)
      .Case("code_is_unreachable", 111)
      .Case("declared_but_not_referenced", 177)
      .Case("unsigned_compare_with_zero", 186)
      .Case("used_before_set", 549)
      .Case("set_but_not_used", 550)
      .Case("implicit_return_from_non_void_function", 940)
      .Default(0);
}

std::vector<Target> CompileOptions::allTargets() const {
  std::vector<Target> all = targets;
  if (targets.empty())
    for (const catalog::Architecture& architecture : architectures)
      all.push_back({architecture, architecture, !architecturesGuessed});
  return all;
}

std::vector<std::string> CompileOptions::includeFolders() const {
  std::vector<std::string> folders;
  for (llvm::StringRef argument : arguments)
    if (argument.consume_front("-I") || argument.consume_front("-isystem") ||
        argument.consume_front("-iquote") || argument.consume_front("-idirafter"))
      folders.push_back(argument.str());
  return folders;
}

} // namespace cudals::project
