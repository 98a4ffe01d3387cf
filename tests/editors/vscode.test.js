// usage: node vscode.test.js BUILD_DIR
// Uses the installed extension as a person would, and leaves the manual's pictures in BUILD_DIR.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { eventually, Session, writeJson } from "./vscode_session.js";

const build = path.resolve(process.argv[2]);
const session = new Session(build);
const STATUS = ".statusbar-item";
const MESSAGE = ".notification-list-item-message";
const LENS = ".codelens-decoration a";
const hasNvcc =
  spawnSync("nvcc", ["--version"]).status === 0 || fs.existsSync(`${process.env.CUDA_HOME ?? "/usr/local/cuda"}/bin/nvcc`);

async function word(line, text) {
  return (await session.see(".view-line", line)).locator("span > span", { hasText: text }).first();
}

async function styleOf(line, text) {
  return (await word(line, text)).evaluate((span) => {
    const { color, fontWeight, opacity } = getComputedStyle(span);
    return { color, fontWeight, opacity };
  });
}

const count = (selector, text) => session.page.locator(selector, { hasText: text }).count();
const isDimmed = async () => (await styleOf(/=\sdata\[i\]/, "data")).opacity === "0.55";

const steps = {
  async "an untrusted workspace gets the grammar and no server"() {
    session.setMachineSettings({ "cudals.path": "/nonexistent/cudals" });
    writeJson(path.join(session.workspace, ".vscode/settings.json"), { "cudals.path": "/chosen/by/the/workspace" });
    session.install("llvm-vs-code-extensions", "vscode-clangd");
    await session.open("reverse.cu");
    await session.see(STATUS, "cudals: restricted");
    await eventually(async () => (await styleOf("__ldcs", "__ldcs")).color === (await styleOf("cudaStream_t", "run")).color);
  },

  async "once it is trusted, the machine's missing program is explained"() {
    await session.click(STATUS, "cudals: restricted");
    await session.click(".workspace-trust-editor .monaco-button", /^\s*Trust/);
    await session.see(MESSAGE, "/nonexistent/cudals is not a program");
    await session.click(".monaco-modal-editor-block .codicon-close, .tab.active:has-text('Trust') .codicon-close");
    await session.see(STATUS, "cudals: not found");
    // On a busy machine, VS Code gives up on colouring the first line while it compiles the grammar.
    await session.click(".view-line", "constexpr");
    await session.page.keyboard.type(" ");
    await session.page.keyboard.press("Control+z");
  },

  async "mending the setting starts the server, with a warning of clangd"() {
    session.setMachineSettings({ "cudals.path": path.join(build, "cudals") });
    await session.see(MESSAGE, "The clangd extension also serves CUDA files");
    await session.see(STATUS, "sm_90");
    await session.command("Notifications: Clear All Notifications");
    await session.command("View: Close Primary Side Bar");
  },

  async "the stock theme tells kernels, shared memory and launches apart"() {
    await eventually(async () => (await styleOf("__global__", "reverse")).fontWeight === "700");
    const colours = new Set();
    for (const [line, text] of [
      ["__global__", "reverse"],
      ["cudaStream_t", "run"],
      ["__shared__", "tile"],
      ["cudaStream_t", "tiles"],
      ["<<<", "<<<"],
    ])
      colours.add((await styleOf(line, text)).color);
    assert.equal(colours.size, 5);
    await eventually(isDimmed);
  },

  async "a race has a squiggle and a hover, and the kernel has lenses"() {
    await session.see(LENS, /^1\slaunch$/);
    if (hasNvcc) await session.see(LENS, /\d+\sregisters/);
    const { x, y, height } = await (await session.see(".squiggly-warning")).boundingBox();
    await session.page.mouse.move(x + 15, y + height / 2, { steps: 3 });
    await session.see(".monaco-hover", "shared-race");
    await session.see(".monaco-hover", /__shared__|shared memory/);
    await session.page.screenshot({ path: path.join(build, "vscode.png") });
    await session.page.mouse.move(1100, 100);
    await session.page.keyboard.press("Escape");
  },

  async "the lens goes to the launch, and PTX opens beside it"() {
    await session.click(LENS, /^1\slaunch$/);
    await session.see(STATUS, "Ln 17,");
    if (!hasNvcc) return;
    await session.command("cudals: Show PTX");
    await session.see(".tab", "reverse.sm_90.ptx");
    await session.see(".view-line", "ld.param");
    await session.command("View: Close Editors in Other Groups");
  },

  async "the status item changes the architecture"() {
    await session.click(STATUS, "sm_90");
    await session.pick("sm_75");
    await session.see(STATUS, "sm_75");
    await eventually(async () => !(await isDimmed()));
  },

  async "a sanitizer's report comes and goes"() {
    await session.command("cudals: Load a Compute Sanitizer Report");
    await session.click(".quick-input-list .monaco-list-row", "memcheck.log");
    await session.see(".squiggly-error");
    await session.command("cudals: Clear the Compute Sanitizer Report");
    await eventually(async () => (await count(".squiggly-error")) === 0);
  },

  async "a restart does not warn again, and the doctor answers"() {
    await session.command("cudals: Restart the Server");
    await session.see(STATUS, "sm_90");
    await session.command("cudals: Doctor");
    await session.see(".view-line", "sm_75");
    assert.equal(await count(MESSAGE, "clangd"), 0);
  },

  async "a mistake in .cudals.json is marked by the schema"() {
    fs.writeFileSync(path.join(session.workspace, ".cudals.json"), '// A comment.\n{ "flags": 3 }');
    await session.page.keyboard.press("F1");
    await session.pick(".cudals.json");
    await session.see(".tab.active", ".cudals.json");
    await session.command("View: Focus Problems");
    await session.see(".markers-panel .monaco-list-row", "Incorrect type");
    assert.equal(await count(".markers-panel .monaco-list-row", "Comments are not permitted"), 0);
  },

  async "a template's lens switches its instance, and hover draws a tensor"() {
    const flags = [`-I${path.join(build, "tools/cutlass/include")}`, "--expt-relaxed-constexpr"];
    writeJson(path.join(session.workspace, "cute/.cudals.json"), { flags, architectures: ["sm_80"] });
    await session.command("View: Toggle Panel Visibility");
    await session.command("View: Close All Editors");
    await session.page.keyboard.press("F1");
    await session.pick("stage.cuh");
    await session.click(LENS, /shown\sas\sstage<Halves<16>>/);
    await session.pick("Halves<8>");
    await session.see(LENS, /shown\sas\sstage<Halves<8>>/);
    await session.see(".view-line", /=\s512/);
    if (hasNvcc) await session.see(LENS, /\d+\sregisters/);
    await (await word(/=\sin\[i\]/, "tile")).hover();
    await (await session.see(".monaco-hover", "The bank in which each element starts")).hover();
    await session.page.mouse.wheel(0, 120);
    await session.page.screenshot({ path: path.join(build, "templates.png") });
    await session.page.keyboard.press("Escape");
  },
};

try {
  for (const [name, step] of Object.entries(steps)) {
    await step();
    console.log(`ok: ${name}`);
  }
} catch (error) {
  await session.page?.screenshot({ path: path.join(build, "vscode-failure.png") });
  throw error;
} finally {
  await session.close();
}
