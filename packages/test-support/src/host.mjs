import { randomBytes } from "node:crypto";
import { realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";

const script = fileURLToPath(new URL("../../../scripts/lab/ostree-host", import.meta.url));
const checkout = realpathSync(fileURLToPath(new URL("../../..", import.meta.url)));
const node = realpathSync(process.execPath);

/**
 * Boots a private OSTree host that sees Node.js, the checkout and `binds`, read-only and at the same
 * paths. It also goes down if this process dies without `stop()`.
 * @param {{binds?: string[]}} options
 */
export async function startHost({ binds = [] } = {}) {
  const folder = join(tmpdir(), `lab-host-${randomBytes(4).toString("hex")}`);
  const env = {
    HOST_DIR: folder,
    HOST_BINDS: [node, checkout, ...binds].join(":"),
    HOST_OWNER: String(process.pid),
  };
  const lab = async (/** @type {string} */ verb) => void (await execa(script, [verb], { env }));
  try {
    await lab("up");
  } catch (error) {
    await lab("down");
    throw error;
  }
  return {
    /** The command that starts the built node daemon inside. */
    daemon: [node, join(checkout, "apps/node-daemon/bin/failform-node-daemon.js")],
    /** The host's disk as this machine sees it: it holds `var`, with the journal. */
    disk: join(folder, "sysroot/ostree/deploy/lab"),
    /**
     * Runs a command inside, as root. Never rejects.
     * @param {string[]} command
     */
    run: (command) => execa(script, ["run", ...command], { env, reject: false }),
    /**
     * Runs a shell script inside, and resolves to its output. Rejects if any of it fails.
     * @param {string} text
     * @param {string} [input]
     */
    sh: async (text, input = "") => (await execa(script, ["run", "sh", "-ec", text], { env, input })).stdout,
    reboot: () => lab("reboot"),
    stop: () => lab("down"),
  };
}
