import type { KubeObject } from "@failform/kube-rules/objects";
import { failures } from "../failures/table.js";

/** Where an object or a collection is. */
export interface Ref {
  /** Such as `v1` or `apps/v1`. */
  apiVersion: string;
  /** Such as `Deployment`. */
  kind: string;
  /** Such as `deployments`. By default the kind's plural, by the usual English rule. */
  resource?: string;
  /** Absent for what is cluster-wide, or for every namespace. */
  namespace?: string;
  /** Absent for the collection. */
  name?: string;
  /** Such as `status`. */
  subresource?: string;
}

/** Picks from a collection. */
export interface Selectors {
  /** Such as `app=web`. */
  labelSelector?: string;
  /** Such as `spec.nodeName=a`. */
  fieldSelector?: string;
}

export type Query = Record<string, string | number | boolean | undefined>;

export function pathOf(ref: Ref, query: Query = {}): string {
  const { apiVersion, kind, resource = pluralOf(kind), namespace, name, subresource } = ref;
  const segments = [
    apiVersion.includes("/") ? "apis" : "api",
    ...apiVersion.split("/"),
    ...(namespace === undefined ? [] : ["namespaces", namespace]),
    resource,
    ...[name, subresource].filter((segment) => segment !== undefined),
  ];
  // The server decodes a path before it routes it, so escaping these would not keep them in place.
  const stray = segments.find((segment) => /^\.{0,2}$|[/%]/.test(segment));
  if (stray !== undefined)
    throw failures.error("Invalid", `${JSON.stringify(stray)} cannot be the name of a Kubernetes object`);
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
