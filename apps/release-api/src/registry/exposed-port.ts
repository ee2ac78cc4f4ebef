import { z } from "zod";
import { registryFailure } from "../failures/from-registry.js";
import { DEFAULT_PORT } from "../model/sections.js";
import { DIGEST, parseReference } from "./reference.js";
import { type Login, Repository } from "./repository.js";

const TIMEOUT_MS = 10_000;
const MAX_INDEXES = 3;
// SSH and TLS: an app is sent plain HTTP.
const UNLIKELY_PORTS = [22, 443];

const descriptor = z.object({
  digest: z.string().regex(new RegExp(`^${DIGEST}$`)),
  platform: z.object({ os: z.string(), architecture: z.string() }).nullish(),
});
const manifest = z.union([z.object({ config: descriptor }), z.object({ manifests: z.array(descriptor) })]);
const imageConfig = z.object({
  config: z.object({ ExposedPorts: z.record(z.string(), z.unknown()).nullish() }).nullish(),
});

interface ImageQuery {
  image: string;
  login: Login;
  /** Those of the machines that may run it, such as amd64. */
  architectures: string[];
  signal: AbortSignal;
  timeoutMs?: number;
}

/** The port that an image exposes, or the default if it has none. Rejects with `ImagePortUnknown`. */
export async function exposedPort(query: ImageQuery): Promise<number> {
  const { image, timeoutMs = TIMEOUT_MS } = query;
  const deadline = AbortSignal.timeout(timeoutMs);
  try {
    return choosePort(await readPorts({ ...query, signal: AbortSignal.any([query.signal, deadline]) }));
  } catch (error) {
    const reason = deadline.aborted ? new Error(`its registry took over ${timeoutMs / 1000} s`) : error;
    throw registryFailure(image, reason);
  }
}

async function readPorts({ image, login, architectures, signal }: ImageQuery): Promise<string[]> {
  const reference = parseReference(image);
  if (!reference) throw new Error("that is not the name of an image");
  const repository = new Repository(reference, login, signal);
  let { version } = reference;
  for (let indexes = 0; indexes <= MAX_INDEXES; indexes++) {
    const found = await repository.read(`manifests/${version}`, manifest);
    if ("config" in found) {
      const { config } = await repository.read(`blobs/${found.config.digest}`, imageConfig);
      return Object.keys(config?.ExposedPorts ?? {});
    }
    const runnable =
      found.manifests.find(
        ({ platform }) => platform?.os === "linux" && architectures.includes(platform.architecture),
      ) ?? found.manifests.find(({ platform }) => !platform);
    if (!runnable)
      throw new Error(`it has no variant for Linux on ${architectures.join(" or ") || "any node"}`);
    version = runnable.digest;
  }
  throw new Error(`it has more than ${MAX_INDEXES} indexes, one within another`);
}

function choosePort(exposed: string[]): number {
  const ports = exposed
    .map((text) => Number(/^(\d+)(?:-\d+)?(?:\/tcp)?$/i.exec(text)?.[1]))
    .filter((port) => port >= 1 && port <= 65_535)
    .sort((a, b) => a - b);
  if (ports.includes(DEFAULT_PORT)) return DEFAULT_PORT;
  return ports.find((port) => !UNLIKELY_PORTS.includes(port)) ?? ports[0] ?? DEFAULT_PORT;
}
