import { Failure } from "@failform/error-envelope";

/** An object, or without `name` a collection. Without `namespace` it is cluster-wide. */
export interface Ref {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name?: string;
  subresource?: string;
}

export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata?: {
    name?: string;
    generateName?: string;
    namespace?: string;
    uid?: string;
    resourceVersion?: string;
    generation?: number;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    ownerReferences?: { apiVersion: string; kind: string; name: string; uid: string; controller?: boolean }[];
    creationTimestamp?: string;
    deletionTimestamp?: string;
  };
}

/** A type of @kubernetes/client-node as the API sends it, with times as strings: `Wire<V1Pod>`. */
export type Wire<T> = T extends Date ? string : T extends object ? { [Key in keyof T]: Wire<T[Key]> } : T;

export type Query = Record<string, string | number | boolean | undefined>;

export function pathOf({ apiVersion, kind, namespace, name, subresource }: Ref, query: Query = {}): string {
  const segments = [
    apiVersion.includes("/") ? "apis" : "api",
    ...apiVersion.split("/"),
    ...(namespace === undefined ? [] : ["namespaces", namespace]),
    pluralOf(kind),
    ...[name, subresource].filter((segment) => segment !== undefined),
  ];
  // The server decodes a path before it routes it, so escaping these would not keep them in place.
  const stray = segments.find((segment) => /^\.{0,2}$|[/%]/.test(segment));
  if (stray !== undefined) {
    throw new Failure("Invalid", `${JSON.stringify(stray)} cannot be the name of a Kubernetes object`, {
      fault: "user",
      retryable: false,
    });
  }
  const search = new URLSearchParams();
  for (const [key, value] of Object.entries(query)) if (value !== undefined) search.set(key, String(value));
  return `/${segments.map(encodeURIComponent).join("/")}${search.size > 0 ? `?${search}` : ""}`;
}

export function refOf({ apiVersion = "", kind = "", metadata }: KubeObject): Ref {
  return { apiVersion, kind, namespace: metadata?.namespace, name: metadata?.name };
}

// By convention, which spares a discovery request for each API group.
function pluralOf(kind: string): string {
  const word = kind.toLowerCase();
  if (word === "" || word === "endpoints") return word;
  if (/[^aeiou]y$/.test(word)) return `${word.slice(0, -1)}ies`;
  return /(?:s|x|ch|sh)$/.test(word) ? `${word}es` : `${word}s`;
}
