import type { JSX } from "preact";
import type { BulkAnswer, Cause } from "../../src/answers.js";
import { episodesIn, scopeIn } from "../episodes.js";
import { counted } from "../format.js";
import { linkTo } from "../location.js";
import { Action } from "./action.js";
import { Mute } from "./mute.js";

interface BulkProps {
  causes: Cause[];
  /** The filter's. */
  environments?: string[];
  onClear: () => void;
  /** Gets what to tell the person. */
  onDone: (outcome: string) => void;
}

/** Acts on the selected causes at once. */
export function Bulk({ causes, environments, onClear, onDone }: BulkProps): JSX.Element {
  const { environment, words } = scopeIn(environments);
  const button = (verb: string, done: string): Parameters<typeof Mute<BulkAnswer>>[0] => ({
    path: linkTo({ environment }, `v1/causes/${verb.toLowerCase()}`),
    body: { fingerprints: causes.map(({ fingerprint }) => fingerprint) },
    children: verb + words,
    onDone: (answer) => {
      const missing = answer?.missing.length
        ? ` ${counted(answer.missing.length, "cause")} could not be found.`
        : "";
      onDone(`${done} ${counted(answer?.done.length ?? 0, "cause")}${words}.${missing}`);
    },
  });
  const has = (status: Cause["status"]): boolean => causes.some((cause) => cause.status === status);
  const hasMuted = causes.some((cause) => episodesIn(cause, environments).some(({ muted }) => muted));
  return (
    <section class="card bulk" aria-label="Selected causes">
      <b>{causes.length} selected</b>
      {has("open") && <Action {...button("Resolve", "Resolved")} shortcut="r" isPrimary />}
      {has("resolved") && <Action {...button("Reopen", "Reopened")} />}
      <Mute {...button("Mute", "Muted")} shortcut="m" />
      {hasMuted && <Action {...button("Unmute", "Unmuted")} />}
      <button type="button" class="link" onClick={onClear}>
        Clear selection
      </button>
    </section>
  );
}
