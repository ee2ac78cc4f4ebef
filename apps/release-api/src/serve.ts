import { isIP } from "node:net";
import { InputError, type Session } from "@failform/cli-kit";
import { serveUntilStopped } from "@failform/cli-kit/server";
import { isLoopback } from "@failform/runtime/loopback";
import { rethrowAsInputError } from "./failures/to-input-error.js";
import { createServer } from "./http/server.js";
import { HOSTNAME } from "./model/sections.js";
import type { Controller } from "./rollout/controller.js";
import { Leases } from "./rollout/leases.js";
import { resumeAbandoned, startApps } from "./rollout/recovery.js";
import { LONGEST_WAIT_MS } from "./schedulers/scheduler.js";
import { type SchedulerName, schedulers } from "./schedulers/table.js";
import { allApps } from "./store/apps.js";
import { openStore } from "./store/open.js";
import { eraseLeftovers, finishRotation } from "./store/rotation.js";
import type { Store } from "./store/schema.js";
import { encryptionOf } from "./store/sealed.js";
import { hasUsers } from "./store/users.js";
import { openTelemetry } from "./telemetry.js";

interface Flags {
  host: string;
  port: number;
  database?: string;
  scheduler: SchedulerName;
  grace: number;
  settle: number;
  domain?: string;
  trustProxy?: string;
  openRegistration?: boolean;
  allowRemoteCommands?: boolean;
}

// With what follows it, under the 30 seconds that Kubernetes allows between SIGTERM and SIGKILL.
const STOP_WAIT_MS = 10_000;

export async function serve(flags: Flags, session: Session): Promise<void> {
  checkFlags(flags);
  const proxies = parseProxies(flags.trustProxy);
  const telemetry = openTelemetry(session);
  const { grace: graceMs, settle: settleMs, domain } = flags;
  const options = { log: telemetry.log, warn: telemetry.warn, graceMs, settleMs, domain };
  const scheduler = await schedulers[flags.scheduler](options).catch(rethrowAsInputError);
  const store = await openStore(flags.database || undefined, telemetry.log).catch(rethrowAsInputError);
  const leases = new Leases(store);
  const controller: Controller = { store, scheduler, schedulerName: flags.scheduler, leases, telemetry };
  const { signal } = session;
  let closing: Promise<void> | undefined;
  const closeLeases = (): Promise<void> => (closing ??= leases.close(STOP_WAIT_MS));
  signal.addEventListener("abort", closeLeases);

  try {
    await checkScheduler(store, flags.scheduler);
    await tidyEncryption(controller);
    const secret = process.env.FAILFORM_BOOTSTRAP_SECRET || undefined;
    const registration = {
      isOpen: flags.openRegistration === true,
      needsSecret: !isLoopback(flags.host),
      secret,
    };
    if (registration.needsSecret && !secret && !(await hasUsers(store.db)))
      telemetry.log("nobody can register until the server is started with FAILFORM_BOOTSTRAP_SECRET");
    const app = await createServer(controller, { registration, domain, proxies });
    let started = Promise.resolve();
    app.addHook("onRequest", () => started);
    const startWork = async (): Promise<void> => {
      if (scheduler.isEmbedded) started = startApps(controller);
      await started;
      await resumeAbandoned(controller, signal);
    };
    // Only once the port is ours: a second server started by mistake must not run every app again.
    app.server.once("listening", () => void startWork());
    await serveUntilStopped(app, flags, session);
  } finally {
    await closeLeases();
    await scheduler.close();
    await store.close();
  }
}

function checkFlags({ scheduler, host, allowRemoteCommands, domain, grace, settle }: Flags): void {
  if (scheduler === "local" && !isLoopback(host) && !allowRemoteCommands) {
    const message = `the local scheduler runs administrators' commands on this machine, so it does not listen on ${host}`;
    throw InputError.usage(message, {
      hint: "use --scheduler kubernetes, or add --allow-remote-commands if you trust every administrator with it",
    });
  }
  if (domain !== undefined && !new RegExp(`^${HOSTNAME}$`).test(domain))
    throw InputError.usage("--domain must be a host name in lower case, such as apps.example.com");
  if (Math.max(grace, settle) > LONGEST_WAIT_MS)
    throw InputError.usage("--grace and --settle can be 20m at most");
}

function parseProxies(list = ""): string[] {
  const proxies = list.split(/[\s,]+/).filter(Boolean);
  for (const proxy of proxies) {
    const [, address = "", bits] = /^([^/%]+)(?:\/([1-9]\d*))?$/.exec(proxy) ?? [];
    if (isIP(address) && Number(bits ?? 0) <= (isIP(address) === 4 ? 32 : 128)) continue;
    throw InputError.usage(`--trust-proxy cannot take ${proxy}`, {
      hint: "give the proxies' own addresses, such as 127.0.0.1,10.1.0.0/24: whoever is trusted can pose as any client",
    });
  }
  return proxies;
}

/** The default scheduler, given a cluster's database by mistake, would run all its commands here. */
async function checkScheduler(store: Store, scheduler: string): Promise<void> {
  const other = (await allApps(store.db)).find((app) => app.scheduler !== scheduler);
  if (!other) return;
  const message = `the app ${other.id} in ${store.label} belongs to the ${other.scheduler} scheduler`;
  throw InputError.usage(message, { hint: `pass --scheduler ${other.scheduler}, or use another --database` });
}

/** Ends what a migration or a killed rotation left. Every row opens meanwhile, so failing keeps no app down. */
async function tidyEncryption({ store, telemetry }: Controller): Promise<void> {
  try {
    if (await finishRotation(store)) telemetry.log("finished an interrupted rotation of the key");
    await eraseLeftovers(store);
    store.keys.noteUnusedKey((await encryptionOf(store)).key_id);
  } catch (error) {
    telemetry.warn(error, store.label);
  }
}
