// A program that uses every library as another project would. It is compiled as ESM and as CommonJS.
import { explain } from "@failform/diagnose";
import { type Envelope, rootCause, toEnvelope } from "@failform/error-envelope";
import { envelopeSchema } from "@failform/error-envelope/schema";
import { runCommand } from "@failform/exec";
import { type Cause, inbox, type Page } from "@failform/inbox";
import { connect } from "@failform/kubernetes";
import { createReporter } from "@failform/reporter";
import { runWorkflow } from "@failform/workflow-runner";
import Fastify from "fastify";

async function main(): Promise<object> {
  const app = Fastify();
  await app.register(inbox, { database: "sqlite::memory:" });
  const url = await app.listen({ host: "127.0.0.1", port: 0 });

  const { error } = await runCommand("sh", ["-c", "echo 'write: No space left on device'; exit 1"]);
  const reporter = createReporter({ source: "service", to: [`${url}/v1/reports`], spoolDir: "spool" });
  await reporter.report(error);
  await reporter.close({ timeoutMs: 60_000 });
  const causes = (await app.inject("/v1/causes")).json<Page<Cause>>();
  await app.close();

  // Nothing listens there any more.
  const cluster = await connect({ server: url, token: "none" });
  const unreachable: Envelope = await cluster
    .list({ apiVersion: "v1", kind: "Pod" })
    .then(toEnvelope, toEnvelope);

  const sum = { Type: "Succeed", Output: "{% 1 + 2 %}" };
  const workflow = await runWorkflow({ QueryLanguage: "JSONata", StartAt: "Sum", States: { Sum: sum } });
  const { createRequire } = await import("node:module");
  const published = createRequire(`${process.cwd()}/`)("@failform/error-envelope/envelope.schema.json");
  return {
    command: error && rootCause(error).name,
    explained: rootCause(explain('Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 1'))
      .name,
    workflow: workflow.output,
    cluster: unreachable.name,
    inbox: causes.results.map(({ name }) => name),
    schemas: [envelopeSchema.safeParse(error).success, published.$id],
  };
}

void main().then((result) => console.log(JSON.stringify(result)));
