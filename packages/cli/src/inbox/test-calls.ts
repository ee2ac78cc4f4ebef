import { InputError, type Session } from "@failform/cli-kit";
import { testRoutes } from "@failform/inbox";
import { counted } from "@failform/runtime/words";
import { failures } from "../failures/table.js";
import { type CallFlags, callOptions, rethrowAsInput } from "./options.js";

export async function sendTestCalls(flags: CallFlags, session: Session): Promise<void> {
  if (!flags.notify && !flags.webhook)
    throw InputError.usage("there is nothing to test", { hint: "give --notify FILE or --webhook URL" });
  const calls = await testRoutes(await callOptions(flags)).catch(rethrowAsInput);
  const errors = [];
  for (const { route, destination, problem } of calls) {
    const line = `${route} (${destination})`;
    session.print(problem === null ? `sent    ${line}` : `failed  ${line}: ${problem}`);
    if (problem !== null) errors.push(failures.envelope("TestCallFailed", `${line}: ${problem}`));
  }
  const message = `${errors.length} of ${counted(calls.length, "test call")} failed`;
  const error = errors.length > 0 ? failures.envelope("TestCallFailed", message, { errors }) : null;
  await session.finish({ error, fields: { calls } });
}
