// A git repository of an engine, for the tests of a team's pages.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UCI_ENGINE } from "./support.js";

/**
 * `main` is the first of `branches`, and each other is one commit on it, or on its `parent`.
 * A branch's `filter` is a sed script for what its engine is told, and its `recipe` is how make builds it.
 * Its `files` are any others, by name.
 */
export function makeRepository(folder, project, branches) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"];
  const git = (...args) => execFileSync("git", [...identity, ...args], { cwd: folder });
  mkdirSync(folder);
  writeFileSync(join(folder, "opposition.toml"), project);
  git("init", "-q", "-b", "main");
  for (const {
    name,
    parent = "main",
    subject,
    bench,
    filter = "",
    recipe = "cp engine.sh $(EXE)",
    files = {},
  } of branches) {
    if (name !== "main") git("checkout", "-q", "-b", name, parent);
    const script = `[ "$1" = bench ] && exec echo ${bench} nodes 1000 nps\nsed -u '${filter}' | '${UCI_ENGINE}'`;
    writeFileSync(join(folder, "engine.sh"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    writeFileSync(join(folder, "Makefile"), `all:\n\t${recipe}\n`);
    for (const [file, text] of Object.entries(files)) writeFileSync(join(folder, file), text);
    git("add", ".");
    git("commit", "-q", "-m", subject, "-m", `Bench: ${bench}`);
  }
}
