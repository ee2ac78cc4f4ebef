import { type Envelope, toEnvelope } from "@failform/error-envelope";
import type { KubeObject, Status } from "@failform/kube-rules/objects";
import { backoffMs } from "@failform/runtime/backoff";
import { onAbort, pause } from "@failform/runtime/timers";
import { isDenial, refusalOf, retryAfterOf, statusOf } from "../failures/from-api.js";
import { listPages, type Page } from "./list.js";
import { pathOf, type Query, type Ref, type Selectors } from "./reference.js";
import { type Call, parseAnswer, type Transport } from "./transport.js";

/** What a watch follows, and whom it tells. */
export interface WatchOptions<T> extends Selectors {
  /** The only thing that ends the watch. */
  signal: AbortSignal;
  /** How long one connection is kept (2 minutes), and so how long a silent one can go unnoticed. */
  renewMs?: number;
  /** Gives what to keep of each object as it arrives, with its `metadata`, or nothing to leave it out. */
  keep?(object: T): T | undefined;
  /** Also called for each object of the first list, and for each difference that a later list finds. */
  onChange?(object: T, deleted: boolean): void;
  /** Called after each complete list. */
  onSync?(): void;
  /** Called for each failed try, and with null when the watch works again. */
  onProblem?(problem: Envelope | null): void;
}

/** A copy of a collection, kept up to date. */
export interface Watch<T> {
  /** Whether the first list has arrived. */
  readonly synced: boolean;
  /** Every object, as last seen. */
  items(): T[];
  /** By default in the watch's own namespace. */
  get(name: string, namespace?: string): T | undefined;
  /** Drops the connection and lists again, after which `onSync` is called. */
  refresh(): void;
}

type WatchEvent<T> =
  { type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; object: T } | { type: "ERROR"; object: Status };

const LIST_TIMEOUT_MS = 30_000;
// The server ends each connection on time, so one that lasts this much longer is dead.
const SILENCE_MS = 5000;
const MIN_CONNECTION_MS = 1000;
// One absurd Retry-After must not blind a daemon for good.
const MAX_RETRY_AFTER_MS = 300_000;

/** Keeps a copy of a collection: lists it, follows its changes, and recovers from anything. */
export class ListWatch<T extends KubeObject> implements Watch<T> {
  synced = false;
  private objects = new Map<string, T>();
  /** Where to resume. Without it, the next step is a list. */
  private version?: string;
  private troubled = false;
  /** Ends the list or the connection that is under way. */
  private round = new AbortController();

  constructor(
    private readonly transport: Transport,
    private readonly ref: Ref,
    private readonly options: WatchOptions<T>,
  ) {
    // Later, so that no callback runs before the caller holds the watch.
    queueMicrotask(() => void this.run());
  }

  items(): T[] {
    return [...this.objects.values()];
  }

  get(name: string, namespace = this.ref.namespace): T | undefined {
    return this.objects.get(keyOf({ metadata: { name, namespace } }));
  }

  refresh(): void {
    this.round.abort();
  }

  private async run(): Promise<void> {
    const { signal, renewMs = 120_000 } = this.options;
    onAbort(signal, () => this.round.abort());
    let shortLived = 0;
    let denials = 0;
    while (!signal.aborted) {
      if (this.round.signal.aborted) this.version = undefined;
      this.round = new AbortController();
      let openedAt = Infinity;
      let failure: unknown;
      try {
        if (this.version === undefined) await this.list();
        await this.follow(renewMs, () => {
          openedAt = performance.now();
        });
      } catch (error) {
        if (this.round.signal.aborted) continue;
        failure = error;
        this.noteFailure(error);
      }
      shortLived = performance.now() - openedAt < MIN_CONNECTION_MS ? shortLived + 1 : 0;
      // A denial may stand for good, and each try is a line in the cluster's audit log.
      denials = isDenial(failure) ? denials + 1 : 0;
      const longestMs = denials > 0 ? renewMs * 2 : renewMs / 8;
      const ownMs = backoffMs(denials || shortLived, { firstMs: 200, longestMs, jitter: true });
      const askedMs = Math.min(retryAfterOf(failure) ?? 0, MAX_RETRY_AFTER_MS);
      if (denials + shortLived + askedMs > 0) await pause(Math.max(ownMs, askedMs), signal);
    }
  }

  private noteFailure(error: unknown): void {
    const status = statusOf(error);
    // 504 comes from a server that was restored from a backup, and has never heard of our version.
    if (status === 410 || status === 504) this.version = undefined;
    if (status !== 410) this.report(toEnvelope(error, { stack: false }));
  }

  private async list(): Promise<void> {
    const { items, version } = await listPages(async (query) => {
      const page = this.parse<Page<T>>(await this.transport.send(this.call(query, LIST_TIMEOUT_MS)));
      return { metadata: page.metadata, items: page.items?.flatMap((item) => this.kept(item) ?? []) };
    });
    const before = this.objects;
    this.objects = new Map(items.map((object) => [keyOf(object), object]));
    this.synced = true;
    for (const [key, old] of before) {
      const now = this.objects.get(key);
      if (!now || now.metadata?.uid !== old.metadata?.uid)
        this.tell(() => this.options.onChange?.(old, true));
    }
    for (const [key, object] of this.objects) {
      const old = before.get(key);
      // Whoever was told of the old copy still holds it, and two would take twice the memory.
      if (old && old.metadata?.resourceVersion === object.metadata?.resourceVersion)
        this.objects.set(key, old);
      else this.tell(() => this.options.onChange?.(object, false));
    }
    this.version = version;
    this.tell(() => this.options.onSync?.());
  }

  private async follow(renewMs: number, onOpen: () => void): Promise<void> {
    const timeoutSeconds = Math.ceil(renewMs / 1000);
    const query = { watch: true, allowWatchBookmarks: true, resourceVersion: this.version, timeoutSeconds };
    let partial = "";
    await this.transport.send({
      ...this.call(query, timeoutSeconds * 1000 + SILENCE_MS),
      onOpen: () => {
        onOpen();
        if (this.troubled) this.report(null);
      },
      onText: (text) => {
        const lines = (partial + text).split("\n");
        partial = lines.pop() ?? "";
        for (const line of lines) if (line.trim()) this.apply(line);
      },
    });
  }

  private apply(line: string): void {
    const resumeAt = this.version;
    // Until this event proves good: resuming before a bad one would only meet it again.
    this.version = undefined;
    const event = this.parse<WatchEvent<T>>(line);
    if (event.type === "ERROR") {
      const call = { server: this.transport.endpoint.server, method: "GET" };
      throw refusalOf(event.object.code ?? 500, JSON.stringify({ kind: "Status", ...event.object }), call);
    }
    const { type } = event;
    this.version = event.object.metadata?.resourceVersion ?? resumeAt;
    const object = type === "BOOKMARK" ? undefined : this.kept(event.object);
    if (!object) return;
    if (type === "DELETED") this.objects.delete(keyOf(object));
    else this.objects.set(keyOf(object), object);
    this.tell(() => this.options.onChange?.(object, type === "DELETED"));
  }

  private kept(object: T): T | undefined {
    return this.options.keep ? this.options.keep(object) : object;
  }

  private call(query: Query, timeoutMs: number): Call {
    const { name, ...collection } = this.ref;
    const { labelSelector } = this.options;
    const fields = [this.options.fieldSelector, name && `metadata.name=${name}`].filter(Boolean);
    const path = pathOf(collection, {
      labelSelector,
      fieldSelector: fields.join(",") || undefined,
      ...query,
    });
    return { method: "GET", path, timeoutMs, signal: this.round.signal };
  }

  private parse<Answer>(text: string): Answer {
    return parseAnswer(text, this.transport.endpoint.server);
  }

  private report(problem: Envelope | null): void {
    this.troubled = problem !== null;
    this.tell(() => this.options.onProblem?.(problem));
  }

  /** A callback's own error is thrown as a listener's would be, and is not taken for a lost connection. */
  private tell(callback: () => void): void {
    try {
      if (!this.options.signal.aborted) callback();
    } catch (error) {
      queueMicrotask(() => {
        throw error;
      });
    }
  }
}

function keyOf({ metadata }: KubeObject): string {
  return `${metadata?.namespace ?? ""}/${metadata?.name}`;
}
