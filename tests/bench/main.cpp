#include "bench.h"
#include "cudals/project/toolkit.h"
#include "cudals/support/files.h"
#include "cudals/support/json.h"
#include "cudals/support/version.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/Program.h>

#include <unistd.h>

#include <filesystem>

namespace cudals::bench {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

struct Options {
  int runs = 3;
  std::string clangd = "clangd-22";
  std::string cutlass;
  Words cases{"plain", "thrust", "cute", "template"};
  bool growth = false;
};

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

bool usesCute(const std::string& name) {
  return name == "cute" || name == "template";
}

/// Puts the case into a folder of its own, with the command that compiles it.
std::string prepare(const fs::path& folder, const std::string& name, Words command,
                    const Options& options) {
  const std::string file = folder / (name + ".cu");
  writeOrThrow(
      file, *readFile(fmt::format("{}/{}.cu", CUDALS_BENCH_CASES, usesCute(name) ? "cute" : name)));
  if (usesCute(name))
    command.push_back("-I" + options.cutlass);
  command.insert(command.end(), {"-std=c++17", "-c", file});
  writeOrThrow(
      folder / "compile_commands.json",
      dumpJson(Json::array({{{"directory", folder}, {"file", file}, {"arguments", command}}})));
  return file;
}

/// The flags with which Clang 22 parses CUDA 12 and 13 without errors.
Words clangCommand(const project::Toolkit& toolkit, const fs::path& folder) {
  writeOrThrow(folder / "stubs/curand_mtgp32_kernel.h", "");
  Words command{"clang++",
                "-xcuda",
                "--cuda-gpu-arch=sm_80",
                "--cuda-path=/nonexistent",
                "-nocudainc",
                "-nocudalib",
                "-Xclang",
                "-target-sdk-version=12.9",
                "-include",
                "__clang_cuda_runtime_wrapper.h",
                "-idirafter",
                folder / "stubs"};
  for (const std::string& headers : toolkit.includeDirectories)
    command.push_back("-isystem" + headers);
  return command;
}

void compare(const std::string& name, const Options& options, const std::string& cudals,
             const fs::path& folder) {
  const std::optional<project::Toolkit> toolkit = project::findSystemToolkit();
  const llvm::ErrorOr<std::string> clangd = llvm::sys::findProgramByName(options.clangd);
  if (!toolkit || !clangd)
    throw std::runtime_error("the benchmark needs a CUDA toolkit and " + options.clangd);
  const std::string ourFile = prepare(folder / "ours" / name, name,
                                      {"nvcc", "-arch=sm_80", "--expt-relaxed-constexpr"}, options);
  const std::string theirFile =
      prepare(folder / "theirs" / name, name, clangCommand(*toolkit, folder), options);
  const auto measure = name == "template" ? measureTemplate : measureEditing;
  Samples ours;
  Samples theirs;
  for (int run = 0; run < options.runs; ++run) {
    ::setenv("XDG_CACHE_HOME", (folder / "ours" / name / ".cache").c_str(), 1);
    measure({{cudals, {"--stdio"}}, true}, ourFile, ours);
    ::setenv("XDG_CACHE_HOME", (folder / "theirs" / name / ".cache").c_str(), 1);
    measure({{*clangd, {"--log=error", "--background-index=false"}}}, theirFile, theirs);
  }
  fmt::print(
      "\n| {} (ms; MiB for memory) | cudals | clangd | clangd ÷ cudals |\n|---|---|---|---|\n",
      name);
  for (const auto& [figure, samples] : ours)
    fmt::print("| {} | {:.1f} | {:.1f} | {:.2f} |\n", figure, median(samples),
               median(theirs[figure]), median(theirs[figure]) / median(samples));
  if (ours.contains(kWithChecks))
    fmt::print("\nThe checks add {:.0f}%.\n",
               100 * (median(ours[kWithChecks]) / median(ours[kWithoutChecks]) - 1));
  std::fflush(stdout);
}

int run(int argc, char** argv) {
  Options options;
  CLI::App app("Measures cudals and clangd side by side, over LSP.", "cudals-bench");
  app.add_option("--runs", options.runs, "Runs of each server, taken in turns")
      ->check(CLI::PositiveNumber);
  app.add_option("--clangd", options.clangd, "The clangd to run");
  app.add_option("--cutlass", options.cutlass,
                 "CUTLASS's include folder, for the cases cute and template");
  app.add_option("--case", options.cases, "Which files to measure")
      ->check(CLI::IsMember({"plain", "thrust", "cute", "template"}));
  app.add_flag("--growth", options.growth, "Measure instead how cudals check grows with its input");
  CLI11_PARSE(app, argc, argv);

  const std::string cudals = fs::path(executablePath()).parent_path() / "cudals";
  const fs::path folder = fs::temp_directory_path() / fmt::format("cudals-bench-{}", ::getpid());
  const llvm::scope_exit cleanUp([&] { fs::remove_all(folder); });
  if (options.growth) {
    ::setenv("XDG_CACHE_HOME", (folder / "cache").c_str(), 1);
    measureGrowth(cudals, folder);
    return 0;
  }
  for (const std::string& name : options.cases) {
    if (usesCute(name) && options.cutlass.empty())
      fmt::print("\nThe case {} is left out: it needs --cutlass.\n", name);
    else
      compare(name, options, cudals, folder);
  }
  return 0;
}

} // namespace

void writeOrThrow(const std::string& path, const std::string& text) {
  fs::create_directories(fs::path(path).parent_path());
  if (const Status written = writeFileAtomically(path, text); !written)
    throw std::runtime_error(written.error().message);
}

} // namespace cudals::bench

int main(int argc, char** argv) {
  try {
    return cudals::bench::run(argc, argv);
  } catch (const std::exception& error) {
    fmt::print(stderr, "cudals-bench: {}\n", error.what());
    return 2;
  }
}
