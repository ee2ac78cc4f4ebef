import { Failure } from "@failform/error-envelope";
import type { KubeObject } from "@failform/kube-rules/objects";
import { statusOf } from "../failures/from-api.js";
import { failures } from "../failures/table.js";
import { discover, type ServedKind } from "./discovery.js";
import { listPages, type Page } from "./list.js";
import { pathOf, type Query, type Ref, refOf, type Selectors } from "./reference.js";
import { sendWithRetries } from "./retry.js";
import { type Call, type Endpoint, parseAnswer, Transport } from "./transport.js";
import { ListWatch, type Watch, type WatchOptions } from "./watch.js";

/** How long one call may take, and how it is tried again. */
export interface CallOptions {
  /** Ends the call, which then rejects with its reason. */
  signal?: AbortSignal;
  /** For each try: 30 s by default. If given, it also bounds the tries that are made unasked. */
  timeoutMs?: number;
  /**
   * How long to keep trying while the server is away, failing or throttling. Without it, a throttled call
   * or a read whose connection broke is tried again up to 10 times in 2 minutes, and one that a starting
   * server denies for up to 15 s.
   */
  retryForMs?: number;
  /** How long to keep trying while the server throttles, though not while it is away. */
  throttledForMs?: number;
  /** More parameters for the URL, such as `{ dryRun: "All" }`. */
  query?: Query;
}

interface PodName {
  namespace: string;
  name: string;
}

interface PatchOptions extends CallOptions {
  /** `merge` by default. `apply` is a forced server-side apply, as the field manager `failform`. */
  type?: keyof typeof PATCH_TYPES;
}

interface DeleteOptions extends CallOptions, Selectors {
  /** In place of the object's own. */
  gracePeriodSeconds?: number;
  /** Deletes the object only if it is still this one. */
  uid?: string;
}

interface LogOptions extends CallOptions {
  /** Needed if the pod has several. */
  container?: string;
  /** Of the run before the current one. */
  previous?: boolean;
  /** Only this many last lines. */
  tailLines?: number;
  /** At most this many bytes. */
  limitBytes?: number;
  /** Starts each line with its time. */
  timestamps?: boolean;
}

/** One cluster's API, in plain JSON. A call rejects with a `Failure`, or with its signal's reason. */
export interface Cluster {
  /** The API server's URL. */
  readonly server: string;
  /** The namespace that the options, the context or the pod name; else `default`. */
  readonly namespace: string;
  /** Whether the server has ever accepted a call. */
  readonly reached: boolean;
  /** Null if there is no such object. */
  get<T = KubeObject>(ref: Ref, options?: CallOptions): Promise<T | null>;
  /** Every page of a collection. */
  list<T = KubeObject>(ref: Ref, options?: CallOptions & Selectors): Promise<T[]>;
  /** Like `replace` and `patch`, it gives the object as it was stored. */
  create<T extends KubeObject>(object: T, options?: CallOptions): Promise<T & KubeObject>;
  /** Rejects with `Conflict` if the object's `resourceVersion` is out of date. */
  replace<T extends KubeObject>(object: T, options?: CallOptions): Promise<T & KubeObject>;
  /** Changes only the fields that `patch` names. */
  patch<T = KubeObject>(ref: Ref, patch: object, options?: PatchOptions): Promise<T>;
  /** Takes a name or a selector. False if there is no such object. */
  delete(ref: Ref, options?: DeleteOptions): Promise<boolean>;
  /** False if there is no such pod. Rejects with `EvictionBlocked` when a disruption budget forbids it. */
  evict(pod: PodName, options?: CallOptions): Promise<boolean>;
  /** A container's output. */
  logs(pod: PodName, options?: LogOptions): Promise<string>;
  /** Every kind that the server serves, in its order of preference. */
  kinds(options?: CallOptions): Promise<ServedKind[]>;
  /** Follows a collection through any outage, until its signal aborts. */
  watch<T extends KubeObject>(ref: Ref, options: WatchOptions<T>): Watch<T>;
  /** Closes connections. Idle ones never keep a process alive, so this is optional. */
  close(): void;
}

const TIMEOUT_MS = 30_000;
const PATCH_TYPES = {
  merge: "application/merge-patch+json",
  strategic: "application/strategic-merge-patch+json",
  json: "application/json-patch+json",
  apply: "application/apply-patch+yaml",
};

export function openCluster(endpoint: Endpoint, namespace: string): Cluster {
  const transport = new Transport(endpoint);

  async function send(method: string, ref: Ref, options: CallOptions, sent: Sent): Promise<string> {
    const { signal, timeoutMs = TIMEOUT_MS, query } = options;
    const path = pathOf(ref, { ...sent.query, ...query });
    const body = sent.body && JSON.stringify(sent.body);
    const call = { method, path, body, contentType: sent.contentType, timeoutMs, signal };
    return sendWithRetries(transport, call, options);
  }

  async function call<T>(method: string, ref: Ref, options: CallOptions, sent: Sent = {}): Promise<T> {
    return parseAnswer(await send(method, ref, options, sent), endpoint.server);
  }

  return {
    server: endpoint.server,
    namespace,
    get reached() {
      return transport.reached;
    },
    get: <T>(ref: Ref, options = {}) => unlessMissing(call<T>("GET", ref, options)),
    async list<T>(ref: Ref, options: CallOptions & Selectors = {}) {
      const { labelSelector, fieldSelector } = options;
      const readPage = (page: Query): Promise<Page<T>> =>
        call("GET", ref, options, { query: { labelSelector, fieldSelector, ...page } });
      return (await listPages(readPage)).items;
    },
    create: (body, options = {}) => call("POST", { ...refOf(body), name: undefined }, options, { body }),
    replace: (body, options = {}) => call("PUT", refOf(body), options, { body }),
    patch(ref, body, { type = "merge", ...options } = {}) {
      const query = type === "apply" ? { fieldManager: "failform", force: true } : {};
      return call("PATCH", ref, options, { body, query, contentType: PATCH_TYPES[type] });
    },
    async delete(ref, { labelSelector, fieldSelector, gracePeriodSeconds, uid, ...options } = {}) {
      // A name that is undefined by mistake must not empty a namespace.
      if (ref.name === undefined && !labelSelector && !fieldSelector)
        throw failures.error("Invalid", `deleting a ${ref.kind} takes a name or a selector`);
      const body = {
        propagationPolicy: "Background",
        gracePeriodSeconds,
        preconditions: uid ? { uid } : undefined,
      };
      const query = { labelSelector, fieldSelector };
      return (await unlessMissing(send("DELETE", ref, options, { body, query }))) !== null;
    },
    async evict({ namespace, name }, options = {}) {
      const body = { apiVersion: "policy/v1", kind: "Eviction", metadata: { namespace, name } };
      const evicted = call("POST", podRef(body.metadata, "eviction"), options, { body }).catch(
        (error: unknown) => {
          if (error instanceof Failure && failures.is(error, "EvictionBlocked"))
            error.message = `cannot evict pod ${namespace}/${name}: ${error.message}`;
          throw error;
        },
      );
      return (await unlessMissing(evicted)) !== null;
    },
    async logs(pod, { container, previous, tailLines, limitBytes, timestamps, ...options } = {}) {
      const query = { container, previous, tailLines, limitBytes, timestamps };
      return send("GET", podRef(pod, "log"), options, { query });
    },
    kinds: (options = {}) =>
      discover(async (path, accept) => {
        const { signal, timeoutMs = TIMEOUT_MS } = options;
        const call = { method: "GET", path, accept, timeoutMs, signal };
        return parseAnswer(await sendWithRetries(transport, call, options), endpoint.server);
      }),
    watch: (ref, options) => new ListWatch(transport, ref, options),
    close: () => endpoint.close(),
  };
}

interface Sent extends Pick<Call, "contentType"> {
  body?: object;
  query?: Query;
}

function podRef({ namespace, name }: PodName, subresource: string): Ref {
  return { apiVersion: "v1", kind: "Pod", namespace, name, subresource };
}

function unlessMissing<T>(answer: Promise<T>): Promise<T | null> {
  return answer.catch((error: unknown) => (statusOf(error) === 404 ? null : Promise.reject(error)));
}
