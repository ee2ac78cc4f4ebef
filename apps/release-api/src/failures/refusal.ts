/** A request that is not carried out, with the answer in the shape that Deis clients expect. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly body: string | Record<string, unknown>,
    readonly retryAfterSeconds?: number,
  ) {
    super(`refused with status ${status}`);
  }
}

export function refuse(status: number, detail: string): Refusal {
  return new Refusal(status, { detail });
}

export function invalid(field: string, problem: string): Refusal {
  return new Refusal(400, { [field]: [problem] });
}

/** Deis answers with a bare JSON string here. */
export function notFound(message: string): Refusal {
  return new Refusal(404, message);
}
