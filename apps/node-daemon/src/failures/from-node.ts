import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { ANNOTATIONS, annotationOf, isFailing, type KubeNode } from "../node.js";

/** The failure that a node has published. If its envelope is damaged, the reason stands in for it. */
export function failureOf(node: KubeNode): Envelope | null {
  if (!isFailing(node)) return null;
  try {
    return toEnvelope(JSON.parse(annotationOf(node, ANNOTATIONS.error) ?? ""));
  } catch {
    return toEnvelope({ message: annotationOf(node, ANNOTATIONS.reason) ?? "no reason is given" });
  }
}
