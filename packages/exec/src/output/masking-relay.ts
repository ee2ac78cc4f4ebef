// A program: `cat`, but for the secrets that are in its environment.
import { maskBytes } from "./mask-bytes.js";
import { OwnStreams } from "./own-streams.js";

async function relay(): Promise<void> {
  const masked = maskBytes({ secrets: JSON.parse(process.env.SECRETS ?? "") });
  const ownStreams = new OwnStreams();
  for await (const chunk of process.stdin) if (!(await ownStreams.write("stdout", masked(chunk)))) return;
  await ownStreams.write("stdout", masked(Buffer.alloc(0), true));
}

// Without a listener, this signal opens Node.js's debugger.
process.on("SIGUSR1", () => {});
void relay();
