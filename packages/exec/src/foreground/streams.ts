import { fstatSync } from "node:fs";
import { ignoringErrors } from "@failform/runtime/ignoring-errors";

/** Node.js makes a pipe non-blocking, for all who share it, and most programs fail when it is then full. */
export function setOutputBlocking(isBlocking: boolean): void {
  for (const stream of [process.stdout, process.stderr])
    if (!stream.isTTY) Reflect.get(stream, "_handle")?.setBlocking?.(isBlocking);
}

/** Node.js cannot exit while one of its threads is in a write that waits for a reader. */
export function interruptWrites(): void {
  setOutputBlocking(false);
  // This changes nothing, but libc signals every thread for it, and the write starts again without blocking.
  // Where it is refused, we exit when the reader reads or leaves.
  ignoringErrors(() => process.getegid && process.setegid?.(process.getegid()));
}

/** A child's `stdio` from 3 upwards, with what `source` gives in the place of each of `descriptors`. */
export function layOut(descriptors: number[], source: (descriptor: number) => number): (number | "ignore")[] {
  const places = Array.from({ length: Math.max(2, ...descriptors) - 2 }, (_, index) => index + 3);
  return places.map((place) => (descriptors.includes(place) ? source(place) : "ignore"));
}

export function isSameFile(...descriptors: [number, number]): boolean {
  const [one, other] = descriptors.map((descriptor) => fstatSync(descriptor, { bigint: true }));
  return one?.dev === other?.dev && one?.ino === other?.ino;
}
