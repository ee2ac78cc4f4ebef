// An entry of its own, without imports, so that a library can use it and load none of the reader.
export type FieldPath = readonly PropertyKey[];

/** A path as messages give it: `States.First.Retry[0]`, or `labels["app.kubernetes.io/name"]`. */
export function fieldName(path: FieldPath): string {
  const steps = path.map((key) => {
    if (typeof key === "number") return `[${key}]`;
    return /^[\p{L}\d_$-]+$/u.test(String(key)) ? `.${String(key)}` : `[${JSON.stringify(String(key))}]`;
  });
  return steps.join("").replace(/^\./, "");
}
