/** What `work` gives, or nothing if it throws. For what has a harmless outcome either way. */
export function ignoringErrors<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
