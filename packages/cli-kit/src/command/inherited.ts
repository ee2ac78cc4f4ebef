/** What this process was started with, as far as Node.js changes it. */
export interface Inherited {
  /** The open ones above 2. */
  descriptors: number[];
  /** Which of 0, 1 and 2 were closed. */
  closedStreams: number[];
  /** By number. */
  ignoredSignals: number[];
  /** The soft limit, if it was below the hard one. */
  openFiles?: number;
  /** Each `NAME=value` that the launcher's shell may have changed. */
  variables: Buffer[];
}

/** Takes the note that launcher/inherited.sh left, and mends the environment. Under `node FILE` there is none. */
export function takeInherited(): Inherited {
  const lines = (process.env.FAILFORM_INHERITED ?? "").split("\n").map((line) => line.split(/\s/));
  delete process.env.FAILFORM_INHERITED;
  const all = (key: string): string[] =>
    lines.flatMap(([first, value = ""]) => (first === key ? [value] : []));

  const [encoded] = all("variables");
  const variables = splitAtNul(Buffer.from(encoded ?? "", "base64"));
  if (encoded !== undefined) delete process.env.PWD;
  for (const entry of variables) {
    const [name = "", ...value] = String(entry).split("=");
    process.env[name] = value.join("=");
  }
  const ignored = BigInt(`0x${all("SigIgn:")[0] ?? 0}`);
  return {
    descriptors: all("descriptor").map(Number),
    closedStreams: all("closed").map(Number),
    // Node.js leaves the real-time signals as they were.
    ignoredSignals: Array.from({ length: 31 }, (_, bit) => bit + 1).filter(
      (n) => (ignored >> BigInt(n - 1)) & 1n,
    ),
    openFiles: all("files").map(Number)[0],
    variables,
  };
}

/** The entries of a list such as /proc/self/cmdline, each of which ends in a NUL. */
export function splitAtNul(bytes: Buffer): Buffer[] {
  const entries = bytes.toString("latin1").split("\0").slice(0, -1);
  return entries.map((entry) => Buffer.from(entry, "latin1"));
}
