import { runCli } from "@failform/cli-kit";
import manifest from "../package.json" with { type: "json" };
import { registerCauses } from "./causes/register.js";
import { registerChange } from "./change/register.js";
import { registerExplain } from "./explain/register.js";
import { registerFlush } from "./flush/register.js";
import { registerInbox } from "./inbox/register.js";
import { registerKube } from "./kube/register.js";
import { registerRun } from "./run/register.js";
import { registerValidate } from "./validate/register.js";

const description = "Says why something failed, as one envelope that people and programs can read.";

await runCli({ name: "failform", description, version: manifest.version }, (program, session) => {
  registerExplain(program, session);
  registerRun(program, session);
  registerValidate(program, session);
  registerKube(program, session);
  registerInbox(program, session);
  registerCauses(program, session);
  registerChange(program, session);
  registerFlush(program, session);
});
