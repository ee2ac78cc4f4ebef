import { isObject } from "./access.js";

// Kept beside the error, which may be frozen, and on the global so that every copy of this package agrees.
const REGISTRY: unique symbol = Symbol.for("failform.phases");
const shared: typeof globalThis & { [REGISTRY]?: WeakMap<object, string> } = globalThis;

/**
 * Runs `work`. An error that it throws is rethrown as it is, and its envelope has this phase unless it has one.
 *
 * @example
 * const image = await inPhase("build", () => buildImage(source));
 * await inPhase("deploy", () => rollOut(image));
 */
export function inPhase<T>(phase: string, work: () => PromiseLike<T>): Promise<T>;
/** The same for work that is not asynchronous. */
export function inPhase<T>(phase: string, work: () => T): T;
export function inPhase(phase: string, work: () => unknown): unknown {
  const rethrow = (error: unknown): never => {
    shared[REGISTRY] ??= new WeakMap();
    if (isObject(error) && !phaseOf(error)) shared[REGISTRY].set(error, phase);
    throw error;
  };
  try {
    const result = work();
    return isObject(result) && typeof result.then === "function"
      ? Promise.resolve(result).catch(rethrow)
      : result;
  } catch (error) {
    return rethrow(error);
  }
}

export function phaseOf(error: object): string | undefined {
  return shared[REGISTRY]?.get(error);
}
