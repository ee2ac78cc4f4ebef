import { type FieldPath, type Literal, readDocument, type Source } from "@failform/cli-kit/files";

// Of the options that Testflinger's server and connectors know, in a job or in its child jobs.
const TEXT = new Set([
  ...["job_queue", "name", "tags", "exclude_agents", "local", "agent"],
  ...["distro", "kernel", "user_data", "use_attachment", "preset", "oem", "version", "label"],
  ...["test_cmds", "test_username", "test_password", "secrets", "env", "ssh_keys"],
]);
const NUMBER = /(?:^|_)(?:timeout|priority|retries|size|pct|mode)$/;

/** A job as it is handed on to connectors, whose options no schema of ours covers. */
export async function readJobDocument(path: string): Promise<Source> {
  return (await readDocument(path, { yaml: "python" })).withText(isText);
}

/** In an option that nobody here knows, a number is text if it would otherwise be changed. */
function isText({ value, isRespelled }: Literal, path: FieldPath): boolean {
  const [name = "", parent] = path.filter((key) => typeof key === "string").reverse();
  if (TEXT.has(name) || parent === "secrets" || parent === "env") return true;
  return typeof value === "number" && isRespelled && !NUMBER.test(name);
}
