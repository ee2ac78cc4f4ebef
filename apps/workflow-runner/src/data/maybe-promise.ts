/** Most states need no waiting, and a promise for each would cost more than the state does. */
export type Maybe<T> = T | Promise<T>;

export function chain<T, U>(value: Maybe<T>, next: (value: T) => Maybe<U>): Maybe<U> {
  return value instanceof Promise ? value.then(next) : next(value);
}
