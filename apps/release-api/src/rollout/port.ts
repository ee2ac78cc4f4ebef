import { type Envelope, summarize, toEnvelope } from "@failform/error-envelope";
import type { Snapshot } from "../model/records.js";
import { secretsOf } from "../model/secrets.js";
import { DEFAULT_PORT } from "../model/sections.js";
import type { Controller } from "./controller.js";

/**
 * Fills in a build's port, if the release needs it and it is not known yet. Failing to is no failure of the
 * release: nodes may pull from a registry that this server cannot read, and the app may listen on $PORT.
 */
export async function withImagePort(
  { scheduler, telemetry }: Controller,
  snapshot: Snapshot,
  signal: AbortSignal,
): Promise<{ snapshot: Snapshot; portFailure?: Envelope }> {
  const { release, build, config } = snapshot;
  if (!build || build.port !== null || config.sections.values.PORT !== undefined) return { snapshot };
  try {
    const port = await scheduler.portOf(build.image, config.sections, signal);
    return { snapshot: { ...snapshot, build: { ...build, port } } };
  } catch (error) {
    signal.throwIfAborted();
    const portFailure = toEnvelope(error, { secrets: secretsOf(config.sections), stack: false });
    const reason = summarize(portFailure, 500);
    telemetry.log(`${release.app} v${release.version}: trying port ${DEFAULT_PORT}: ${reason}`);
    return { snapshot, portFailure };
  }
}
