#include "cudals/cli/commands.h"
#include "cudals/cli/options.h"
#include "cudals/lsp/session.h"
#include "cudals/worker/worker.h"

#include <CLI/CLI.hpp>

#include <unistd.h>

namespace cudals::cli {

void addServerCommands(CLI::App& app, Invocation& invocation) {
  app.add_flag("--stdio")->description(
      "Serve an editor on standard input and output (the default)");
  // Some clients add it unasked. `initialize` tells the same.
  app.add_option("--clientProcessId")->group("");
  invocation.action = [&invocation] {
    if (::isatty(STDIN_FILENO) != 0)
      printAside("cudals is waiting for an editor to speak LSP. For its commands, press "
                 "Ctrl-C and run 'cudals --help'.\n");
    return static_cast<ExitStatus>(
        lsp::serveEditor({.project = projectOptions(invocation),
                          .scheduler = {.worker = workerOptions(invocation)}}));
  };

  app.add_subcommand("worker", "Parse files for the cudals that started it")
      ->group("")
      ->callback([&invocation] {
        invocation.action = [] { return static_cast<ExitStatus>(worker::run()); };
      });
}

} // namespace cudals::cli
