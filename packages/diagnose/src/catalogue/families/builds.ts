import { rule } from "../built-in-rule.js";

/** The dependencies and toolchains of Go, Cargo, Maven and Gradle. */
export const builds = [
  rule("LockFileOutOfDate", {
    match: /missing go\.sum entry|updates to go\.mod needed|inconsistent vendoring in/,
    hint: "Run `go mod tidy`, and `go mod vendor` if the project has that folder, and commit the result.",
  }),
  rule("ModuleNotFound", {
    match: /no required module provides package|cannot find module providing package/,
    unless: /: (?:git|reading|module) /,
    names: /provid\w+ package ([^\s;:]+)/,
    hint: "Add the module with `go get`, or correct the import.",
  }),
  rule("PackageNotFound", {
    match: /invalid version: unknown revision/,
    names: /(?<!\S)(\S+@\S+): invalid version/,
    hint: "Check that the tag or commit was pushed. A private module also needs GOPRIVATE, and credentials for git.",
  }),
  rule("LockFileOutOfDate", {
    match:
      /(?:needs to be updated but|because) --(?:locked|frozen) was passed|pyproject\.toml changed significantly since/,
    hint: "Update the lock file with the project's own tool, and commit it.",
  }),
  rule("PackageNotFound", {
    match: /no matching package (?:named `|found)|failed to select a version for the requirement/,
    names: /(?:package named|the requirement) `([^`]+)/,
    hint: "Check the crate's name and version with `cargo info`. The version may have been yanked.",
  }),
  rule("PackageNotFound", {
    match: /Could not find artifact \S+:\S+|was not found in \S+ during a previous attempt/,
    names: /Could not find artifact (\S+)|(?<!\S)(\S+) was not found in/,
    hint: "Check the coordinates, and that its repository is in the POM or settings.xml. Maven remembers a miss: -U asks again.",
  }),
  rule("ToolchainTooOld", {
    match: {
      go: /requires go >= |invalid go version '[\d.]+': must match format/,
      cargo:
        /requires rustc [\d.]+|rustc [\d.]+ is not supported by the following|feature `edition\d+` is required/,
      java: /compiled by a more recent version of the Java Runtime|invalid (?:target|source) release: /,
      javac: /release version \d+ not supported/,
    },
    hint: "The code needs a newer Go, Rust or Java than the one that ran. Install the version that the message names, and check which is on PATH.",
  }),
  rule("CompilerMissing", {
    match: {
      rust: /linker `\S+` not found/,
      autotools: /no acceptable C compiler found in/,
      cmake: /No CMAKE_\w+_COMPILER could be found/,
      nodeGyp: /Could not find any (?:Python|Visual Studio) installation to use|Error: not found: make/,
      windows: /Microsoft Visual C\+\+ [\d.]+ (?:or greater )?is required/,
    },
    hint: "Install the build tools (a C compiler and make, and Python for node-gyp), or use a package that is already built for this platform.",
  }),
];
