import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { root } from "@failform/test-support/executables";
import { execa } from "execa";
import { npm } from "./npm.js";

/** Pushes a stand-in for the Containerfile's image: the same install, on busybox and this Node.js. */
export async function pushFailformImage(lab, folder) {
  const files = join(folder, "image");
  const { stdout: tarball } = await npm(
    root,
    "pack",
    "--ignore-scripts",
    "--silent",
    "--pack-destination",
    folder,
  );
  await npm(folder, "install", "--global", "--ignore-scripts", "--prefix", files, `./${tarball}`);
  cpSync(process.execPath, join(files, "bin/node"));
  const { stdout: linked } = await execa("ldd", [process.execPath]);
  for (const library of linked.match(/\/\S+(?= \(0x)/g))
    cpSync(library, join(files, library), { dereference: true });
  mkdirSync(join(files, "usr/bin"), { recursive: true });
  symlinkSync("/bin/busybox", join(files, "usr/bin/env"));
  return lab.push("failform:0.1.0", ["failform", "--help"], [], files);
}
