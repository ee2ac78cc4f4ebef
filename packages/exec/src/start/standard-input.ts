/**
 * Loading execa opens `process.stdin`, which makes a pipe or terminal non-blocking: `readFileSync(0)` then
 * fails with EAGAIN, as do other programs that share it. This puts that off until the stream is first read.
 */
export function keepInputBlocking(): void {
  const handle = Reflect.get(process.stdin, "_handle");
  if (!handle?.setBlocking || handle.reading) return;
  const { readStart } = handle;
  handle.setBlocking(true);
  handle.readStart = (): unknown => {
    handle.readStart = readStart;
    handle.setBlocking(false);
    return handle.readStart();
  };
}
