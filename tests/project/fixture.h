#pragma once

#include "cudals/project/project.h"
#include "helpers/catch.h"
#include "helpers/paths.h"

#include <cstdlib>
#include <filesystem>
#include <map>

namespace cudals::testing {

using Words = std::vector<std::string>;

/// A workspace `ws` in a folder of its own, beside a toolkit `cuda` 13.0 that `CUDA_HOME` names. In
/// every text given or returned, `@` before a slash stands for the workspace and `^` for its
/// parent.
class ProjectFixture {
public:
  ProjectFixture() {
    for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CUDA_PATH",
                             "VIRTUAL_ENV", "CONDA_PREFIX"})
      setVariable(name, "");
    std::filesystem::create_directory(path("."));
    writeToolkit("../cuda/include", 13000);
    setVariable("CUDA_HOME", "^/cuda");
    options.roots = {folder_.path("ws")};
  }
  ProjectFixture(const ProjectFixture&) = delete;
  ProjectFixture& operator=(const ProjectFixture&) = delete;
  ~ProjectFixture() {
    for (const auto& [name, value] : saved_)
      value ? ::setenv(name.c_str(), value->c_str(), 1) : ::unsetenv(name.c_str());
  }

  std::string path(const std::string& relative) const {
    return std::filesystem::path(folder_.path("ws/" + relative)).lexically_normal();
  }
  void write(const std::string& relative, const std::string& text = "") const {
    folder_.write(path(relative).substr(folder_.root().size() + 1), expand(text));
  }
  void writeProgram(const std::string& relative, const std::string& text = "#!/bin/sh\n") const {
    write(relative, text);
    std::filesystem::permissions(path(relative), std::filesystem::perms::owner_all);
  }
  void link(const std::string& relative, const std::string& target) const {
    std::filesystem::create_directories(std::filesystem::path(path(relative)).parent_path());
    std::filesystem::create_symlink(expand(target), path(relative));
  }
  void writeToolkit(const std::string& include, int version, bool withCrt = true) const {
    write(include + "/cuda_runtime_api.h", fmt::format("#define CUDART_VERSION  {}\n", version));
    write(include + "/cuda_runtime.h");
    if (withCrt)
      write(include + "/crt/host_defines.h");
  }
  /// Each command's last word is its file.
  void writeDatabase(const Words& commands, const std::string& relative = "compile_commands.json") {
    std::string text;
    for (std::string command : commands) {
      const std::string file = command.substr(command.rfind(' ') + 1);
      replace(command, "\\", "\\\\");
      replace(command, "\"", "\\\"");
      text += fmt::format(R"({}{{"directory": "@/", "file": "{}", "command": "{}"}})",
                          text.empty() ? "" : ",\n", file, command);
    }
    write(relative, "[" + text + "]");
  }
  void setVariable(const std::string& name, const std::string& value) {
    const char* old = std::getenv(name.c_str());
    saved_.try_emplace(name, old != nullptr ? std::optional<std::string>(old) : std::nullopt);
    ::setenv(name.c_str(), expand(value).c_str(), 1);
  }

  /// The answer of a new `Project`.
  project::FileSetup setup(const std::string& relative) const {
    return project::Project(options).setupFor(path(relative));
  }
  project::CompileOptions optionsOf(const std::string& relative) const {
    return setup(relative).options;
  }
  /// The options of `a.cu` under nvcc with `flags`.
  project::CompileOptions nvcc(const std::string& flags) {
    writeDatabase({"nvcc " + flags + " -c a.cu"});
    return optionsOf("a.cu");
  }

  std::string joined(const Words& words) const {
    std::string text;
    for (const std::string& word : words)
      text += (text.empty() ? "" : " ") + word;
    replace(text, folder_.path("ws"), "@");
    replace(text, folder_.root(), "^");
    return text;
  }
  /// Without those that choose this machine's standard library.
  std::string arguments(const project::CompileOptions& compile) const {
    Words words = compile.arguments;
    std::erase_if(words, [&](const std::string& word) {
      return word.find("/gcc/") != std::string::npos || word.ends_with("/sysroot");
    });
    return joined(words);
  }
  std::string architectures(const project::CompileOptions& compile) const {
    Words names;
    for (const catalog::Architecture& architecture : compile.architectures)
      names.push_back(architecture.name());
    return joined(names);
  }
  std::string problems(const project::FileSetup& setup) const {
    Words lines;
    for (const project::Problem& problem : setup.problems)
      lines.push_back(problem.describe() + "\n");
    return joined(lines);
  }

  project::ProjectOptions options;

private:
  static void replace(std::string& text, const std::string& from, const std::string& to) {
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
      text.replace(at, from.size(), to);
  }
  std::string expand(std::string text) const {
    replace(text, "@/", folder_.path("ws/"));
    replace(text, "^/", folder_.path(""));
    return text;
  }

  TemporaryFolder folder_;
  std::map<std::string, std::optional<std::string>> saved_;
};

} // namespace cudals::testing

#define PROJECT_TEST(name) TEST_CASE_METHOD(cudals::testing::ProjectFixture, name)
