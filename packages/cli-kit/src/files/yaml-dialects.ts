import type { DocumentOptions, ParseOptions, SchemaOptions, Tags } from "yaml";

/** Whose reading of YAML to follow, for a file that another tool also reads. */
export type YamlDialect = "standard" | "kubernetes" | "python";

// PyYAML leaves `y`, `n` and `4e3872` as text.
const PYTHON_FLOAT = /^[-+]?[\d_]*\.[\d_]*[eE][-+]\d+$/;

/** Both others are YAML 1.1, in which `0644` is octal and `yes` is true. */
export const YAML_DIALECTS: Record<YamlDialect, DocumentOptions & ParseOptions & SchemaOptions> = {
  standard: { version: "1.2" },
  kubernetes: { version: "1.1", customTags: withoutTimes },
  python: { version: "1.1", customTags: (tags) => withoutTimes(tags).map(asPython) },
};

// No schema of ours has dates, and `12:30` is never meant as a number.
function withoutTimes(tags: Tags): Tags {
  return tags.filter(
    (tag) => typeof tag === "string" || !(tag.tag.endsWith(":timestamp") || tag.format === "TIME"),
  );
}

function asPython(tag: Tags[number]): Tags[number] {
  if (typeof tag === "string" || tag.collection || !tag.test) return tag;
  if (tag.tag.endsWith(":bool")) return { ...tag, test: new RegExp(`(?=..)${tag.test.source}`) };
  return tag.format === "EXP" ? { ...tag, test: PYTHON_FLOAT } : tag;
}
