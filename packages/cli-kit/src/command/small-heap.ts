/**
 * V8 trades memory for speed, which a daemon that mostly waits has no use for: left alone, it holds up to
 * twice as much. Call this before loading the rest, as a heap that has grown stays large.
 */
export async function preferSmallHeap(): Promise<void> {
  const { setFlagsFromString } = await import("node:v8");
  setFlagsFromString("--optimize-for-size");
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--no-opt");
}
