<<<<<<< HEAD
/** The value of `text`, or undefined when it is not JSON. */
=======
/** Nothing, rather than an exception, for text that is not JSON. */
>>>>>>> r2
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
<<<<<<< HEAD
=======

/** A field of a value whose shape is not known. */
export function field(value: unknown, name: string): unknown {
  return typeof value === "object" && value !== null ? Reflect.get(value, name) : undefined;
}
>>>>>>> r2
