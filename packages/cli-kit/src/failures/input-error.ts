import { Failure, type FailureOptions } from "@failform/error-envelope";
import { failures } from "./table.js";

type Facts = Omit<FailureOptions, "phase" | "fault">;

/** Bad usage or input. Thrown from a command, it is shown without a stack and exits 2. */
export class InputError extends Failure {
  /** A mistake in a file: `InvalidInput`. */
  constructor(message: string, facts: Facts = {}) {
    super("InvalidInput", message, { ...facts, ...failures.fixed("InvalidInput") });
  }

  /** A wrong flag or argument: `InvalidUsage`. */
  static usage(message: string, facts: Facts = {}): InputError {
    return InputError.from({ ...failures.envelope("InvalidUsage", message), ...facts });
  }

  /** A failure from another table that the user's input brought about. Give it as an envelope. */
  static from(failure: { name: string; message: string } & FailureOptions): InputError {
    const error = new InputError(failure.message, failure);
    const { name, phase, fault } = failure;
    return Object.assign(error, { name, phase: phase ?? error.phase, fault: fault ?? error.fault });
  }
}
