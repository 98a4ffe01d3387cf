#pragma once

#include "file_cache.h"

#include <string>
#include <vector>

namespace cudals::project {

/// The `site-packages` folders that serve `file`: of the environments in its project, which lies
/// under `root`, then of the active one, the user and the system.
std::vector<std::string> findSitePackages(const std::string& file, const std::string& root,
                                          FileCache& files);

/// Whether a Python package or Python itself has headers named like `name`.
bool isPythonHeader(std::string_view name);

/// What a file needs to include a header of a Python package.
struct PythonHeaders {
  /// Those of the package, of what it includes, and of the Python that it belongs to.
  std::vector<std::string> folders;
  /// For PyTorch: the `site-packages` that has it, and the oldest C++ that it takes, as 17 or 20.
  std::string torchSite;
  int torchStandard = 0;
};

/// For the package that has the header `name`. Its folders are empty if it is not installed.
PythonHeaders findPythonHeaders(const std::string& name,
                                const std::vector<std::string>& sitePackages, FileCache& files);

} // namespace cudals::project
