import { Parser } from "tar";

/** The files of an archive, by path. */
export async function filesOf(archive) {
  const files = {};
  const parser = new Parser({
    strict: true,
    async onReadEntry(entry) {
      const content = await entry.concat();
      if (entry.type !== "Directory") files[entry.path] = content.toString();
    },
  });
  await new Promise((resolve, reject) => parser.on("end", resolve).on("error", reject).end(archive));
  await new Promise(setImmediate);
  return files;
}
