import { explain, knownCause } from "@failform/diagnose";
import type { Reader } from "@failform/kube-rules/reader";
import { remembering } from "@failform/runtime/remember";

export const reader: Reader = {
  // A rollout's pods say the same thing many times over, and looking it up for each would double the time of `why`.
  knownCause: remembering(knownCause),
  explain(text) {
    const found = explain(text);
    return found.name === "NoCauseFound" ? undefined : found;
  },
};
