import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { parseJson } from "@failform/runtime/json";
import { ANNOTATIONS, annotationOf, isFailing, type KubeNode } from "../node.js";

/** The failure that a node has published. If its envelope is damaged, the reason stands in for it. */
export function failureOf(node: KubeNode): Envelope | null {
  if (!isFailing(node)) return null;
  const published = parseJson(annotationOf(node, ANNOTATIONS.error) ?? "");
  return toEnvelope(published ?? { message: annotationOf(node, ANNOTATIONS.reason) ?? "no reason is given" });
}
