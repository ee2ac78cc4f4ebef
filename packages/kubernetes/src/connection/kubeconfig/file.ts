import { closeSync, openSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { toEnvelope } from "@failform/error-envelope";
import { replaceFileSync } from "@failform/runtime/replace-file";
import { toText } from "@failform/runtime/text";
import { pause } from "@failform/runtime/timers";
import { type Document, isMap, isScalar, parseAllDocuments, visit } from "yaml";
import { invalidConfig, readSetting } from "../access.js";
import { Fields } from "./fields.js";

const MAX_BYTES = 16 * 2 ** 20;
// A generated file may share one anchor among all its contexts.
const MAX_ALIASES = 100_000;
const LOCK_TRIES = 20;

export function readKubeconfigFile(file: string): Fields {
  const source = `kubeconfig ${file}`;
  const [document] = parse(file);
  if (document) keepAsTyped(document, ["number", "boolean"]);
  let content: unknown;
  try {
    content = document?.toJS({ maxAliasCount: MAX_ALIASES }) ?? {};
  } catch (error) {
    throw invalidConfig(`${source} is not valid YAML: ${toEnvelope(error).message}`);
  }
  if (typeof content !== "object" || Array.isArray(content))
    throw invalidConfig(`${source} must be a mapping with clusters, users and contexts`);
  return new Fields(content, `${source}: `, dirname(resolve(file)));
}

/** Changes a kubeconfig under kubectl's lock, and keeps its comments, owner and mode. */
export async function editKubeconfigFile(file: string, edit: (document: Document) => void): Promise<void> {
  await lock(`${file}.lock`);
  try {
    const [document, ...others] = parse(file);
    if (!document) throw new Error("it is empty");
    // Written back as a number, 0123 would lose its zero.
    keepAsTyped(document, ["number"]);
    edit(document);
    const isJson = isMap(document.contents) && document.contents.flow;
    const text = isJson
      ? `${JSON.stringify(document, null, 2)}\n`
      : document.toString({ lineWidth: 0, indentSeq: false });
    replace(realpathSync(file), text + others.join(""));
  } finally {
    rmSync(`${file}.lock`, { force: true });
  }
}

function replace(file: string, text: string): void {
  const { mode, uid, gid } = statSync(file);
  try {
    replaceFileSync(file, text, { draft: `${file}.${process.pid}.new`, owner: { uid, gid }, mode });
  } catch (error) {
    // A file that is mounted into a container, or is another user's, can only be written in place.
    if (!["EBUSY", "EPERM"].includes(toEnvelope(error).code ?? "")) throw error;
    writeFileSync(file, text);
  }
}

async function lock(path: string): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      return closeSync(openSync(path, "wx", 0));
    } catch (error) {
      if (toEnvelope(error).code !== "EEXIST" || tries === LOCK_TRIES) throw error;
      await pause(50);
    }
  }
}

/** As in kubectl, only the first document counts, and of a repeated key the last. */
function parse(file: string): Document[] {
  const source = `kubeconfig ${file}`;
  if (statSync(file).size > MAX_BYTES) throw invalidConfig(`${source} is larger than 16 MiB`);
  const text = toText(readSetting(file, "file", source)).replace(/\r\n?/g, "\n");
  const documents = parseAllDocuments(text, {
    merge: true,
    strict: false,
    uniqueKeys: false,
    logLevel: "silent",
  });
  const fault = documents[0]?.errors[0];
  if (!fault) return documents;
  // Without the quoted lines that follow, which may hold a credential.
  const [what] = fault.message.split(/ at line \d|\n/);
  const [at] = fault.linePos ?? [];
  throw invalidConfig(`${source}${at ? `:${at.line}:${at.col}` : ""} is not valid YAML: ${what}`);
}

/** Makes text of these kinds of value. A kubeconfig has no numbers, except in an extension's own data. */
function keepAsTyped(document: Document, kinds: string[]): void {
  visit(document, {
    Pair: (_, { key }) => (isScalar(key) && key.value === "extension" ? visit.SKIP : undefined),
    Scalar(_, node) {
      if (kinds.includes(typeof node.value)) node.value = node.source;
    },
  });
}
