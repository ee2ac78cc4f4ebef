import type { FieldPath, Source } from "@failform/cli-kit/files";
import { z } from "zod";
import { hasInstallSection } from "../systemd/install.js";
import { impliedMode } from "./ignition-2.js";
import { flag, text } from "./ignition-3.js";
import { knownFields } from "./ignition-fields.js";

type Warning = [path: FieldPath, message: string];

// As it was written: translation moves entries, and a warning must point at the user's line.
const unit = z.object({ name: z.string(), contents: text, enabled: flag, enable: flag });
const file = z.object({ filesystem: text, mode: z.int().nullish() });
const written = z.object({
  ignition: z.object({ version: z.string() }).nullish(),
  storage: z.object({ files: z.array(file).nullish() }).nullish(),
  systemd: z.object({ units: z.array(unit).nullish() }).nullish(),
});

/** What Ignition warns of in a valid MachineConfig, each as `file:line:column: field: message`. */
export function warningsAbout(source: Source): string[] {
  const config = source.at("spec", "config");
  const { major, strays } = knownFields(config.value ?? {});
  const { ignition, storage, systemd } = config.parse(
    z.preprocess((given) => knownFields(given ?? {}).known, written),
  );
  const version = ignition?.version ?? "3";
  const warnings = [
    ...strays.map(
      ({ path, meant }): Warning => [
        path,
        meant ? `is read as ${meant}` : `is ignored: Ignition ${version} has no such field`,
      ],
    ),
    ...(major === 2 ? aboutVersion2Files(storage?.files ?? [], version) : []),
    ...aboutUnits(systemd?.units ?? []),
  ];
  return warnings.map(([path, message]) => source.problem(["spec", "config", ...path], message).message);
}

function aboutVersion2Files(files: z.infer<typeof file>[], version: string): Warning[] {
  return files.flatMap(({ filesystem, mode }, index) => {
    const warnings: Warning[] = [];
    const warn = (field: string, message: string): void =>
      void warnings.push([["storage", "files", index, field], message]);
    if (filesystem !== "root") warn("filesystem", 'is read as "root"');
    if (typeof mode !== "number")
      warn("mode", `is not set, and defaults to ${impliedMode(version) === 0 ? "0000" : "0644"}`);
    return warnings;
  });
}

function aboutUnits(units: z.infer<typeof unit>[]): Warning[] {
  const texts = new Map(units.map(({ name, contents }) => [name, contents]));
  return units.flatMap(({ name, contents, enabled, enable }, index): Warning[] => {
    const from = contents ? name : name.replace(/@.+(?=\.)/, "@");
    const unitText = contents || texts.get(from);
    if (!(enabled ?? enable) || !unitText || hasInstallSection(unitText)) return [];
    const message = `${name} is enabled, but ${from === name ? "it" : from} has no [Install] section`;
    return [[["systemd", "units", index, "contents"], message]];
  });
}
