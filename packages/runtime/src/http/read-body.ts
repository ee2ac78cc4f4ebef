/** Reads an answer's body or another stream, and stops once it is past `maxBytes`: a result longer than that was cut. */
export async function readBody(
  body: AsyncIterable<Buffer>,
  maxBytes: number,
  onData?: () => void,
): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    onData?.();
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
  }
  return Buffer.concat(chunks);
}
