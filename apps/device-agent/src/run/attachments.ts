import { existsSync } from "node:fs";
import { cp } from "node:fs/promises";
import { basename, dirname, join, normalize, resolve } from "node:path";
import type { Source } from "@failform/cli-kit/files";
import { z } from "zod";
import { failures } from "../failures/table.js";
import { ATTACHMENT_PHASES } from "../phases.js";

interface Attachment {
  from: string;
  /** Under the job's `attachments` folder. */
  to: string;
}

const listSchema = z
  .array(z.looseObject({ local: z.string().min(1), agent: z.string().optional() }))
  .optional();

/** The files that Testflinger's CLI would upload: `local` is relative to the job file. */
export function findAttachments(job: Source): Attachment[] {
  return ATTACHMENT_PHASES.flatMap((phase) => {
    const list = job.at(`${phase}_data`, "attachments");
    return (list.parse(listSchema) ?? []).map(({ local, agent }, index) => {
      const field = [`${phase}_data`, "attachments", index];
      const from = resolve(dirname(job.file), local);
      if (!existsSync(from)) throw job.problem([...field, "local"], `${from} does not exist`);
      const to = join(phase, agent ?? (normalize(local).startsWith("..") ? basename(from) : local));
      if (!to.startsWith(`${phase}/`))
        throw job.problem([...field, "agent"], "must stay inside the job's folder");
      return { from, to };
    });
  });
}

export async function copyAttachments(attachments: Attachment[], folder: string): Promise<void> {
  for (const { from, to } of attachments) {
    await cp(from, join(folder, to), { recursive: true, dereference: true }).catch((cause: unknown) => {
      throw failures.error("AttachmentsUnavailable", `cannot copy the attachment ${from}`, { cause });
    });
  }
}
