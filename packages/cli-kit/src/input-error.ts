import { Failure, type FailureOptions } from "@failform/error-envelope";

/** Bad usage or input. Thrown from a command, it is shown without a stack and exits 2. */
export class InputError extends Failure {
  constructor(
    message: string,
    { name = "InvalidInput", ...options }: FailureOptions & { name?: string } = {},
  ) {
    super(name, message, { phase: "input", fault: "user", ...options });
  }
}
