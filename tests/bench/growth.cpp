#include "bench.h"
#include "client.h"
#include "cudals/support/files.h"
#include "cudals/text/uri.h"

#include <fmt/format.h>

#include <filesystem>
#include <span>

namespace cudals::bench {
namespace {

namespace fs = std::filesystem;

std::string kernels(int count, int statements) {
  std::string text = "#include <cstdio>\n";
  for (int kernel = 0; kernel < count; ++kernel) {
    text += fmt::format("__global__ void kernel{}(float* x, int n) {{\n"
                        "  const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                        "  if (i >= n) return;\n",
                        kernel);
    for (int statement = 0; statement < statements; ++statement)
      text += fmt::format("  x[i] += {}.5f;\n", statement);
    text +=
        fmt::format("}}\nvoid run{0}(float* x) {{ kernel{0}<<<4, 256>>>(x, 1000); }}\n", kernel);
  }
  return text;
}

void measure(const std::string& cudals, const fs::path& folder, const std::string& title, int files,
             const std::string& text) {
  const fs::path project = folder / "project";
  fs::remove_all(project);
  for (int file = 0; file < files; ++file)
    writeOrThrow(project / fmt::format("{}.cu", file), text);
  // GNU time reports the largest of the processes that it, or they, waited for.
  const Result<RunOutput> run = runCommand(
      {.program = "/usr/bin/time",
       .arguments = {"-q", "-f", "\n%e s | %M KiB", cudals, "check", "--no-cache", "-j1", "."},
       .directory = project});
  if (!run || !run->termination.succeeded())
    throw std::runtime_error(run ? run->output + run->errors : run.error().message);
  const std::string figures = run->errors.substr(0, run->errors.size() - 1);
  fmt::print("| {} | {} |\n", title, figures.substr(figures.rfind('\n') + 1));
}

/// Opens copies of the plain case at once, as an editor does that restores its tabs.
void measureOpenFiles(const std::string& cudals, const fs::path& folder, int files) {
  const fs::path project = folder / fmt::format("open-{}", files);
  const std::string text = *readFile(CUDALS_BENCH_CASES "/plain.cu");
  std::vector<Json> documents;
  for (int file = 0; file < files; ++file) {
    const std::string path = project / fmt::format("{}.cu", file);
    writeOrThrow(path, text);
    documents.push_back(
        {{"uri", text::uriFromPath(path)}, {"languageId", "cuda"}, {"version", 1}, {"text", text}});
  }
  Client client({cudals, {"--stdio"}});
  client.response(client.send(
      "initialize", {{"rootUri", text::uriFromPath(project.native())},
                     {"capabilities", {{"textDocument", {{"diagnostic", Json::object()}}}}}}));
  client.notify("initialized", Json::object());
  const auto secondsFor = [&](const char* method, std::span<const Json> asked) {
    const Clock::time_point start = Clock::now();
    for (const Json& document : asked)
      if (client.response(client.send(method, {{"textDocument", {{"uri", document["uri"]}}}}))
              .message.result.empty())
        throw std::runtime_error(fmt::format("{} gave no answer", method));
    return std::chrono::duration<double>(Clock::now() - start).count();
  };
  for (const Json& document : documents)
    client.notify("textDocument/didOpen", {{"textDocument", document}});
  const double all = secondsFor("textDocument/diagnostic", documents);
  client.settle();
  const double memory = client.memoryMebibytes();
  double slowest = 0;
  for (const Json& document : documents)
    slowest = std::max(slowest, secondsFor("textDocument/documentSymbol", {&document, 1}));
  fmt::print("| {} | {:.2f} s | {:.0f} MiB | {:.0f} ms |\n", files, all, memory, 1000 * slowest);
}

} // namespace

void measureGrowth(const std::string& cudals, const std::string& folder) {
  fmt::print("| Input | Time | Largest process |\n|---|---|---|\n");
  measure(cudals, folder, "1 kernel, which warms the cache", 1, kernels(1, 1));
  for (const int size : {1, 10})
    measure(cudals, folder, fmt::format("{} lines in a kernel", 2000 * size), 1,
            kernels(1, 2000 * size));
  for (const int size : {1, 10})
    measure(cudals, folder, fmt::format("{} kernels", 200 * size), 1, kernels(200 * size, 5));
  for (const int size : {1, 10})
    measure(cudals, folder, fmt::format("{} files", 20 * size), 20 * size, kernels(3, 5));
  fmt::print(
      "\n| Open files | All complete | Memory at rest | Slowest outline |\n|---|---|---|---|\n");
  for (const int files : {5, 50})
    measureOpenFiles(cudals, folder, files);
}

} // namespace cudals::bench
