#include "trial.h"

#include "cudals/project/toolkit.h"
#include "cudals/support/subprocess.h"
#include "helpers/skip.h"

#include <filesystem>

namespace cudals::testing {

std::string needed(const std::string& path) {
  skipUnless(std::filesystem::exists(path), path);
  return path;
}

std::string systemNvcc() {
  const std::optional<project::Toolkit> toolkit = project::findSystemToolkit();
  skipUnless(toolkit && toolkit->major == 13, "CUDA 13");
  return needed(toolkit->root + "/bin/nvcc");
}

Trial::Trial(const TemporaryFolder& folder, std::vector<std::string> arguments,
             const std::vector<std::string>& variables) {
  std::vector<std::string> words{"-uCONDA_PREFIX", "-uVIRTUAL_ENV"};
  if (!variables.empty())
    words.insert(words.end(), {"-uCUDA_HOME", "-uCUDA_PATH", "PATH=/usr/bin:/bin"});
  words.insert(words.end(), variables.begin(), variables.end());
  words.insert(words.end(), {buildPath("cudals"), "check", "--format", "json"});
  words.insert(words.end(), arguments.begin(), arguments.end());
  const Result<RunOutput> run =
      runCommand({.program = "/usr/bin/env", .arguments = words, .directory = folder.root()},
                 {.deadline = std::chrono::hours(1)});
  REQUIRE(run);
  status = run->termination.status;
  CAPTURE(run->errors);
  REQUIRE(status <= 1);
  diagnostics = Json::parse(run->output).at("diagnostics");
}

Lines Trial::errorsIn(const std::string& path) const {
  Lines lines;
  for (const Json& found : diagnostics)
    if (found.at("file") == path && found.at("severity") == "error")
      lines.insert(found.at("line").get<int>());
  return lines;
}

std::string Trial::messagesIn(const std::string& path) const {
  std::string messages;
  for (const Json& found : diagnostics)
    if (found.at("file") == path)
      messages += fmt::format("{}: {}\n", found.at("line").get<int>(),
                              found.at("message").get<std::string>());
  return messages;
}

} // namespace cudals::testing
