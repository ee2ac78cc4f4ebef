/** Most states need no waiting, and a promise for each would cost more than the state does. */
export type MaybePromise<T> = T | Promise<T>;

export function chain<T, U>(value: MaybePromise<T>, next: (value: T) => MaybePromise<U>): MaybePromise<U> {
  return value instanceof Promise ? value.then(next) : next(value);
}
