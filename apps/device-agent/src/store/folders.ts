import { hash } from "node:crypto";
import { once } from "node:events";
import { realpathSync } from "node:fs";
import { createServer } from "node:net";
import { resolve } from "node:path";
import { makeFolder } from "@failform/runtime/make-folder";
import { failures } from "../failures/table.js";
import type { AgentConfig } from "../input/config.js";

/** Makes the agent's folders, and gives the one for its own state, which no other agent may use meanwhile. */
export async function claimFolders(config: AgentConfig): Promise<string> {
  // Agents on one host may share their base folders.
  const state = resolve(config.results_basedir, "failform", encodeURIComponent(config.agent_id));
  const folders = {
    execution_basedir: config.execution_basedir,
    logging_basedir: config.logging_basedir,
    results_basedir: state,
  };
  for (const [setting, folder] of Object.entries(folders)) {
    await makeFolder(folder).catch((cause: unknown) => {
      throw failures.error("FolderUnusable", `cannot make the ${setting}`, { cause });
    });
  }
  if (process.platform === "linux") await lock(state, config.agent_id);
  return state;
}

/** A socket in Linux's abstract namespace, which goes away with its process however that ends. */
async function lock(folder: string, agent: string): Promise<void> {
  const name = `\0failform-device-agent-${hash("sha256", realpathSync(folder))}`;
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen(name), "listening").catch(() => {
    throw failures.error("AgentAlreadyRunning", `another process is already running the agent ${agent}`, {
      details: { folder },
    });
  });
}
