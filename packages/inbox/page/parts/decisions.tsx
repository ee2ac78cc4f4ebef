import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { Cause, Episode } from "../../src/answers.js";
import { episodesIn, type Scope, scopeIn, scopeOf } from "../episodes.js";
import { linkTo } from "../location.js";
import { Action } from "./action.js";
import { Mute } from "./mute.js";

/** Resolve, reopen, mute and unmute, in the filter's environments. */
export function CauseDecisions({ cause, filter }: { cause: Cause; filter?: string[] }): JSX.Element | null {
  const episodes = episodesIn(cause, filter);
  if (episodes.length === 0 && cause.count === 0) return null;
  const muted = episodes.filter((episode) => episode.muted);
  const alike = episodes.filter(({ status }) => status === cause.status);
  return (
    <Decisions
      fingerprint={cause.fingerprint}
      isOpen={cause.status === "open"}
      toggle={scopeOf(cause, alike, filter)}
      mute={scopeOf(cause, episodes, filter)}
      unmute={cause.muted || muted.length > 0 ? scopeOf(cause, muted, filter) : undefined}
    />
  );
}

/** The same in one environment's row. */
export function EpisodeDecisions(props: { fingerprint: string; episode: Episode }): JSX.Element {
  const { environment, status, muted } = props.episode;
  const scope = scopeIn([environment ?? ""]);
  return (
    <Decisions
      fingerprint={props.fingerprint}
      isOpen={status === "open"}
      toggle={scope}
      mute={scope}
      unmute={muted ? scope : undefined}
      isInRow
    />
  );
}

interface DecisionsProps {
  fingerprint: string;
  isOpen: boolean;
  toggle: Scope;
  mute: Scope;
  unmute?: Scope;
  /** Its row names the environment, so the buttons need not. */
  isInRow?: boolean;
}

function Decisions({ fingerprint, isOpen, toggle, mute, unmute, isInRow }: DecisionsProps): JSX.Element {
  const buttons = useRef<HTMLDivElement>(null);
  // Unmute goes, and the keyboard's place would go with it.
  const keepPlace = (): void => buttons.current?.querySelector<HTMLElement>(".mute button")?.focus();
  const button = (
    verb: string,
    { environment, words }: Scope,
  ): Record<"path" | "label" | "children", string> => ({
    path: linkTo({ environment }, `v1/causes/${fingerprint}/${verb.toLowerCase()}`),
    label: verb + words,
    children: isInRow ? verb : verb + words,
  });
  return (
    <div class="actions decisions" ref={buttons}>
      {unmute && <Action {...button("Unmute", unmute)} onDone={keepPlace} />}
      <Mute {...button("Mute", mute)} />
      <Action
        {...button(isOpen ? "Resolve" : "Reopen", toggle)}
        isPrimary={isOpen && !isInRow}
        title={isOpen ? "It reopens by itself if it happens again" : undefined}
      />
    </div>
  );
}
