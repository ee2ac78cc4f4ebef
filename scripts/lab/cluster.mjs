import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { homedir, tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";

const script = fileURLToPath(new URL("cluster", import.meta.url));
const { CLUSTER_TOOLS, XDG_CACHE_HOME = join(homedir(), ".cache") } = process.env;
const tools = CLUSTER_TOOLS ?? join(XDG_CACHE_HOME, "lab-kubernetes");

/** Starts a private one-node cluster. It also goes down if this process dies without `stop()`. */
export async function startCluster() {
  // Short, as it holds Unix sockets, whose paths are limited.
  const folder = join(tmpdir(), `lab-${randomBytes(4).toString("hex")}`);
  const port = await freePort();
  const kubeconfig = join(folder, "kubeconfig");
  const env = { CLUSTER_DIR: folder, CLUSTER_PORT: String(port), CLUSTER_OWNER: String(process.pid) };
  const lab = async (/** @type {string[]} */ ...args) => void (await execa(script, args, { env }));

  try {
    await lab("up");
  } catch (error) {
    await lab("down");
    throw error;
  }
  return {
    ...clusterAt(kubeconfig),
    server: `https://127.0.0.1:${port}`,
    caFile: join(folder, "tls.crt"),
    /** Put before a command to run it in the cluster's network. It needs `env`. */
    runPrefix: [script, "run"],
    env: { ...env, KUBECONFIG: kubeconfig },
    /**
     * Adds busybox to the registry as `localhost:5000/NAME`, and gives that reference.
     * @param {string} name
     * @param {string[]} command
     * @param {string[]} variables Each `KEY=value`.
     * @param {string} files A folder to add, as the image's root.
     */
    async push(name, command, variables = [], files = "") {
      await lab("push", name, JSON.stringify(command), JSON.stringify(["PATH=/bin", ...variables]), files);
      return `localhost:5000/${name}`;
    },
    /**
     * Runs a command in the cluster's network, which reaches pods and the registry.
     * @param {string[]} command
     * @param {import("execa").Options} options
     */
    run: (command, options = {}) =>
      execa(script, ["run", ...command], { ...options, env: { ...env, ...options.env } }),
    /** Kills the API server, keeps it away for whole `seconds`, and resolves when it is back. */
    restartApi: (seconds = 1) => lab("restart-api", String(seconds)),
    /**
     * Keeps the API server away for as long as `work` takes, and resolves when it is back.
     * @param {() => Promise<unknown>} work
     */
    async withoutApi(work) {
      await lab("stop-api");
      await work().finally(() => lab("start-api"));
    },
    stop: () => lab("down"),
  };
}

/**
 * kubectl for any cluster.
 * @param {string} kubeconfig
 */
export function clusterAt(kubeconfig) {
  const env = { KUBECONFIG: kubeconfig, PATH: `${join(tools, "bin")}${delimiter}${process.env.PATH}` };
  /**
   * Resolves to kubectl's output, and rejects if it fails.
   * @param {string[]} args
   * @param {string} [input]
   */
  const kubectl = async (args, input = "") => (await execa("kubectl", args, { env, input })).stdout;
  return {
    kubeconfig,
    kubectl,
    apply: (/** @type {object[]} */ ...items) =>
      kubectl(["apply", "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items })),
  };
}

/** @returns {Promise<number>} */
async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const address = server.address();
  await once(server.close(), "close");
  if (typeof address !== "object" || !address) throw new Error("no free port on 127.0.0.1");
  return address.port;
}
