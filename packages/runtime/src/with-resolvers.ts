/** `Promise.withResolvers`, which Node.js 20 lacks, for a promise that never rejects. */
export function withResolvers<T>(): { promise: Promise<T>; resolve: (value: T | Promise<T>) => void } {
  let settle: (value: T | Promise<T>) => void;
  return { promise: new Promise((resolve) => (settle = resolve)), resolve: (value) => settle(value) };
}
