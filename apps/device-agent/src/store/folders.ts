import { createHash } from "node:crypto";
import { once } from "node:events";
import { realpathSync } from "node:fs";
import { createServer } from "node:net";
import { resolve } from "node:path";
import { Failure } from "@failform/error-envelope";
import { makeFolder } from "@failform/runtime/make-folder";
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
    try {
      await makeFolder(folder);
    } catch (cause) {
      throw new Failure("FolderUnusable", `cannot make the ${setting}`, { cause, fault: "infrastructure" });
    }
  }
  if (process.platform === "linux") await lock(state, config.agent_id);
  return state;
}

/** A socket in Linux's abstract namespace, which goes away with its process however that ends. */
async function lock(folder: string, agent: string): Promise<void> {
  const name = `\0failform-device-agent-${createHash("sha256").update(realpathSync(folder)).digest("hex")}`;
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen(name), "listening").catch(() => {
    throw new Failure("AgentAlreadyRunning", `another process is already running the agent ${agent}`, {
      fault: "infrastructure",
      details: { folder },
    });
  });
}
