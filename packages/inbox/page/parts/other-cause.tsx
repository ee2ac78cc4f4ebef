import { shorten } from "@failform/error-envelope/text";
import type { ComponentChildren, JSX } from "preact";
import type { Cause } from "../../src/answers.js";
import { linkTo } from "../location.js";
import { Name } from "./text.js";

interface OtherCauseProps {
  /** One that is merged has neither a status nor a page of its own. */
  cause: Pick<Cause, "fingerprint" | "name" | "message"> & Partial<Pick<Cause, "status">>;
  note: string;
  /** What can be done with it. */
  children: ComponentChildren;
}

/** A row for a cause other than the one whose page this is. */
export function OtherCause({ cause, note, children }: OtherCauseProps): JSX.Element {
  const { fingerprint, name, status } = cause;
  return (
    <li class="other">
      <div>
        <div class="level-head">
          <Name text={name} />
          {status === "resolved" && <span class="badge good">Resolved</span>}
        </div>
        <p>{status ? <a href={linkTo({ cause: fingerprint })}>{briefly(cause)}</a> : briefly(cause)}</p>
        <p class="quiet small">{note}</p>
      </div>
      {children}
    </li>
  );
}

export function briefly({ message }: Pick<Cause, "message">): string {
  return shorten(message, 160);
}
