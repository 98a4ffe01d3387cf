// Each file of cases/dialect holds small programs, each after a line `//// NAME | NVCC FLAGS`. A
// line that nvcc and cudals both reject ends in `// error`. Where only one of them names a line, it
// ends in `// error: nvcc` or `// error: cudals`.

#include "trial.h"

#include "cudals/support/files.h"
#include "cudals/support/subprocess.h"

#include <llvm/ADT/StringExtras.h>

#include <filesystem>

namespace cudals::testing {
namespace {

using llvm::StringRef;

struct Program {
  std::string path;
  std::vector<std::string> arguments;
  std::string text;

  Lines errorsOf(StringRef tool) const {
    Lines lines;
    int number = 0;
    for (const StringRef line : llvm::split(text, '\n')) {
      ++number;
      if (line.ends_with("// error") || line.ends_with("// error: " + tool.str()))
        lines.insert(number);
    }
    return lines;
  }
};

std::vector<Program> writePrograms(const TemporaryFolder& folder) {
  std::vector<Program> programs;
  for (const auto& file :
       std::filesystem::directory_iterator(sourcePath("tests/agreement/cases/dialect"))) {
    const std::string whole = *readFile(file.path());
    for (const StringRef section : llvm::drop_begin(llvm::split(whole, "//// "))) {
      const auto [heading, text] = section.split('\n');
      const auto [name, flags] = heading.split(" | ");
      const std::string path = folder.write(
          fmt::format("{}-{}.cu", file.path().stem().string(), name.str()), text.str());
      std::vector<std::string> arguments{"-c", path};
      for (const StringRef flag : llvm::split(flags, ' '))
        if (!flag.empty())
          arguments.push_back(flag.str());
      programs.push_back({path, arguments, text.str()});
    }
  }
  REQUIRE_FALSE(programs.empty());
  return programs;
}

TEST_CASE("cudals rejects the marked lines, and no other", "[dialect]") {
  const std::string nvcc = systemNvcc();
  const TemporaryFolder folder;
  const std::vector<Program> programs = writePrograms(folder);
  Json database = Json::array();
  for (const Program& program : programs) {
    std::vector<std::string> words{nvcc};
    llvm::append_range(words, program.arguments);
    database.push_back(
        {{"directory", folder.root()}, {"file", program.path}, {"arguments", words}});
  }
  folder.write("compile_commands.json", dumpJson(database));
  const Trial trial(folder, {});
  for (const Program& program : programs) {
    CAPTURE(program.path, trial.messagesIn(program.path));
    CHECK(trial.errorsIn(program.path) == program.errorsOf("cudals"));
  }
}

// It takes ten minutes, so it runs only when it is named: after a change to the cases.
TEST_CASE("nvcc rejects the programs with marks, and no other", "[.oracle]") {
  const std::string nvcc = systemNvcc();
  const TemporaryFolder folder;
  for (const Program& program : writePrograms(folder)) {
    const Result<RunOutput> run =
        runCommand({.program = nvcc, .arguments = program.arguments, .directory = folder.root()});
    REQUIRE(run);
    CAPTURE(program.path, run->errors);
    CHECK(run->termination.succeeded() != StringRef(program.text).contains("// error"));
    for (const int line : program.errorsOf("nvcc"))
      CHECK((run->errors.find(fmt::format(".cu({})", line)) != std::string::npos ||
             run->errors.find(fmt::format(".cu:{}:", line)) != std::string::npos));
  }
}

} // namespace
} // namespace cudals::testing
