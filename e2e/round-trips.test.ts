import { Failure } from "@failform/error-envelope";
import { createReporter } from "@failform/reporter";
import { scratch } from "@failform/test-support/executables";
import { expect, it } from "vitest";
import { startInbox } from "./support/inbox.js";

it("what our reporter sends as Sentry's event is stored as the report that it was", async () => {
  const [direct, bySentry] = [await startInbox(), await startInbox()];
  const reporter = createReporter({
    source: "billing",
    environment: "staging",
    release: "billing@7",
    to: [`${direct.url}/v1/reports`, `sentry+${bySentry.url.replace("//", "//anykey@")}/1`],
    spoolDir: scratch(),
  });
  const cause = new Error("connect ECONNREFUSED db:5432");
  const failure = new Failure("ChargeFailed", "cannot charge", {
    cause,
    phase: "charge",
    details: { order: 7 },
  });
  await reporter.report(failure, { subject: "order/7" });
  await reporter.close({ timeoutMs: 45_000 });
  const [[sent], [back]] = [await direct.list("reports"), await bySentry.list("reports")];
  const { source, subject, time, environment, release, instance, fingerprint, data } = sent;
  expect(back).toMatchObject({ source, subject, time, environment, release, instance, fingerprint });
  expect(back.data).toEqual(data);
});
