import { join } from "node:path";
import { scratch } from "@failform/test-support/executables";
import { eventually } from "@failform/test-support/receiver";
import Libsql from "libsql";
import { expect, test } from "vitest";
import { testAlerting } from "./alerting.js";
import { testCalling } from "./calling.js";
import { testCrowding } from "./crowding.js";
import { testFolding } from "./folding.js";
import { testIndexing } from "./indexing.js";
import { testListing } from "./listing.js";
import { testMerging } from "./merging.js";
import { testRecognising } from "./recognising.js";
import { testRecovering } from "./recovering.js";
import { testRelating } from "./relating.js";
import { testSearching } from "./searching.js";
import { report, startInbox } from "./start.js";
import { testStoring } from "./storing.js";
import { testUpgrading } from "./upgrading.js";
import { testWorking } from "./working.js";

const newDatabase = () => `sqlite:${join(scratch(), "inbox.db")}`;
testStoring(newDatabase);
testSearching(newDatabase);
testIndexing(newDatabase);
testListing(newDatabase);
testFolding(newDatabase);
testRecognising(newDatabase);
testMerging(newDatabase);
testRecovering(newDatabase);
testRelating(newDatabase);
testAlerting(newDatabase);
testCalling(newDatabase);
testWorking(newDatabase);
testUpgrading(newDatabase);
testCrowding(newDatabase, 5500);

test("nothing is answered before the commit, and a full backlog is refused at once", async () => {
  const path = join(scratch(), "inbox.db");
  const { send, url } = await startInbox({ database: `sqlite:${path}`, maxBacklog: 2 });
  const other = new Libsql(path, { timeout: 30_000 });
  other.exec("begin immediate");
  const answers = [];
  const sending = () => send([report("a"), report("b")]).then((answer) => answers.push(answer));
  const both = Promise.all([sending(), sending()]);
  await eventually(() =>
    expect(answers).toMatchObject([{ http: 503, detail: expect.stringContaining("backlog is full") }]),
  );
  expect(answers[0].headers.get("retry-after")).toBe("1");

  other.exec("commit");
  await both;
  expect(answers[1]).toMatchObject({ http: 200, accepted: 2 });
  expect(other.prepare("select count(*) as count from inbox_reports").all()).toEqual([{ count: 2 }]);
  expect(await (await fetch(`${url}/metrics`)).text()).toMatch(
    /outcome="accepted"} 2\n.*backlog 0\n.*open_causes 2\n/s,
  );
});
