// A call's span and the exception that it raised in its caller may tell of one failure in words that share nothing.
import { saysNothing } from "@failform/error-envelope/text";
import type { Told } from "./exception.js";
import { addressOf, type FailedSpan } from "./failed-span.js";

/** One exception of a span, or its status if it has none. */
export interface Telling {
  span: FailedSpan;
  told: Told;
  time: bigint;
  /** It only passes on what another of its trace tells. */
  isEcho: boolean;
}

const MAX_COMPARED = 50;
const MIN_CODE_LENGTH = 5;

/** Of one trace and service. Whichever of a pair says less becomes an echo. */
export function pairWithCalls(tellings: Telling[]): void {
  const calls = tellings.filter(({ span }) => span.role === "call").slice(0, MAX_COMPARED);
  const raised = tellings.filter(({ span }) => span.role !== "call" && span.exceptions.length > 0);
  for (const caller of calls.length > 0 ? raised.slice(0, MAX_COMPARED) : []) {
    const { code = "", cause } = caller.told.envelope;
    // To keep data out, a driver's span may give only the error's code. But it alone knows the server.
    const same = code.length < MIN_CODE_LENGTH ? [] : calls.filter(({ told }) => told.words.includes(code));
    if (new Set(same.map(({ span }) => addressOf(span))).size === 1) {
      caller.span = { ...caller.span, peer: same[0]?.span.peer };
      for (const call of same) call.isEcho = true;
    } else if (!cause && !code && saysNothing(caller.told.words)) caller.isEcho = true;
  }
}
