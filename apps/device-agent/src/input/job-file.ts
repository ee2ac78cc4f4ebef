import { type FieldPath, type Literal, readDocument, type Source } from "@failform/cli-kit/files";

// The options of text that Testflinger's server and connectors know, by what holds them.
const TEXT = new Map(
  Object.entries({
    jobs: ["job_queue", "name", "tags", "exclude_agents"],
    firmware_update_data: ["version"],
    attachments: ["local", "agent", "device"],
    disks: ["name", "label"],
    test_data: ["test_cmds", "test_username", "test_password"],
    reserve_data: ["ssh_keys"],
    provision_data: [
      ...["distro", "kernel", "user_data", "use_attachment", "preset", "oem"],
      ...["robot_tasks", "cmdline_append"],
    ],
  }),
);
const NUMBER = /(?:^|_)(?:timeout|delay|interval|priority|retries|size|pct|mode)$/;

/** A job as it is handed on to connectors, whose options no schema of ours covers. */
export async function readJobDocument(path: string): Promise<Source> {
  return (await readDocument(path, { yaml: "python" })).withText(isText);
}

function isText({ value, text, isRespelled, format }: Literal, path: FieldPath): boolean {
  const [name = "", parent = ""] = path.filter((key) => typeof key === "string").reverse();
  if (parent === "secrets" || parent === "env" || TEXT.get(parent)?.includes(name)) return true;
  if (typeof value !== "number" || !isRespelled || NUMBER.test(name)) return false;
  // In an option that nobody here knows, YAML's 3.10 may be a version. JSON would have had quotes,
  // so there only a whole number too long to hold is kept as text.
  return format === "yaml" || /^\d+$/.test(text);
}
