import { isIP } from "node:net";
import { InputError, type Session } from "@failform/cli-kit";
import { serveUntilStopped } from "@failform/cli-kit/server";
import { isLoopback } from "@failform/runtime/loopback";
import { blameInput } from "./blame-input.js";
import { createServer } from "./http/server.js";
import { openJournal } from "./journal.js";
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

export interface Flags {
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
const STOP_PATIENCE_MS = 10_000;

export async function serve(flags: Flags, session: Session): Promise<void> {
  checkFlags(flags);
  const proxies = parseProxies(flags.trustProxy);
  const { journal, metrics } = openJournal(session);
  const { grace: graceMs, settle: settleMs, domain } = flags;
  const scheduler = await schedulers[flags.scheduler]({ ...journal, graceMs, settleMs, domain }).catch(
    blameInput,
  );
  const store = await openStore(flags.database || undefined, journal.log).catch(blameInput);
  const leases = new Leases(store);
  const controller: Controller = { store, scheduler, schedulerName: flags.scheduler, leases, journal };
  const { signal } = session;
  let closing: Promise<void> | undefined;
  const closeLeases = (): Promise<void> => (closing ??= leases.close(STOP_PATIENCE_MS));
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
      journal.log("nobody can register until the server is started with FAILFORM_BOOTSTRAP_SECRET");
    const app = await createServer(controller, { registration, metrics, domain, proxies });
    let started = Promise.resolve();
    app.addHook("onRequest", () => started);
    const takeCharge = async (): Promise<void> => {
      if (scheduler.isEmbedded) started = startApps(controller);
      await started;
      await resumeAbandoned(controller, signal);
    };
    // Only once the port is ours: a second server started by mistake must not run every app again.
    app.server.once("listening", () => void takeCharge());
    await serveUntilStopped(app, flags, session);
  } finally {
    await closeLeases();
    await scheduler.close();
    await store.close();
  }
}

function checkFlags({ scheduler, host, allowRemoteCommands, domain, grace, settle }: Flags): void {
  if (scheduler === "local" && !isLoopback(host) && !allowRemoteCommands) {
    throw usage(
      `the local scheduler runs administrators' commands on this machine, so it does not listen on ${host}`,
      "use --scheduler kubernetes, or add --allow-remote-commands if you trust every administrator with it",
    );
  }
  if (domain !== undefined && !new RegExp(`^${HOSTNAME}$`).test(domain))
    throw usage("--domain must be a host name in lower case, such as apps.example.com");
  if (Math.max(grace, settle) > LONGEST_WAIT_MS) throw usage("--grace and --settle can be 20m at most");
}

function parseProxies(list = ""): string[] {
  const proxies = list.split(/[\s,]+/).filter(Boolean);
  for (const proxy of proxies) {
    const [, address = "", bits] = /^([^/%]+)(?:\/([1-9]\d*))?$/.exec(proxy) ?? [];
    if (isIP(address) && Number(bits ?? 0) <= (isIP(address) === 4 ? 32 : 128)) continue;
    const hint =
      "give the proxies' own addresses, such as 127.0.0.1,10.1.0.0/24: whoever is trusted can pose as any client";
    throw usage(`--trust-proxy cannot take ${proxy}`, hint);
  }
  return proxies;
}

function usage(message: string, hint?: string): InputError {
  return InputError.usage(message, { hint });
}

/** The default scheduler, given a cluster's database by mistake, would run all its commands here. */
async function checkScheduler(store: Store, scheduler: string): Promise<void> {
  const other = (await allApps(store.db)).find((app) => app.scheduler !== scheduler);
  if (!other) return;
  throw InputError.usage(
    `the app ${other.id} in ${store.label} belongs to the ${other.scheduler} scheduler`,
    {
      hint: `pass --scheduler ${other.scheduler}, or use another --database`,
    },
  );
}

/** Ends what a migration or a killed rotation left. Every row opens meanwhile, so failing keeps no app down. */
async function tidyEncryption({ store, journal }: Controller): Promise<void> {
  try {
    if (await finishRotation(store)) journal.log("finished an interrupted rotation of the key");
    await eraseLeftovers(store);
    store.keys.noteUnusedKey((await encryptionOf(store)).key_id);
  } catch (error) {
    journal.warn(error, store.label);
  }
}
