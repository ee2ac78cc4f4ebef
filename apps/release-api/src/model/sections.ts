import { z } from "zod";

export const DEFAULT_PORT = 5000;

export const processType = z
  .string()
  .max(63)
  .regex(/^[a-z0-9]+(-[a-z0-9]+)*$/, "A process type has only a-z, 0-9 and hyphens between them.");

/** Deis takes numbers and booleans too, and gives them back as text. */
export const scalar = z
  .union([z.string(), z.number(), z.boolean()], "Give text, or null to unset it.")
  .refine(
    (value) => typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER,
    "Put this number in quotes: it is too large to keep all its digits.",
  )
  .transform(String);

const NAME = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";
const DNS_LABEL = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?";
export const HOSTNAME = `${DNS_LABEL}(\\.${DNS_LABEL})*`;

const port = z.int().min(1).max(65_535);
const amount = z.int().min(0).max(86_400).optional();
// Early clients call a header's name its key.
const header = z
  .strictObject({ name: z.string().optional(), key: z.string().optional(), value: z.string() })
  .transform(({ name, key, value }) => ({ name: name ?? key ?? "", value }))
  .refine(({ name }) => name !== "", "A header needs a name.");

const probe = z
  .strictObject({
    exec: z.strictObject({ command: z.array(z.string()).min(1) }).optional(),
    httpGet: z
      .strictObject({
        path: z.string().optional(),
        port,
        scheme: z.enum(["HTTP", "HTTPS"]).optional(),
        httpHeaders: z.array(header).optional(),
      })
      .optional(),
    tcpSocket: z.strictObject({ port }).optional(),
    initialDelaySeconds: amount,
    timeoutSeconds: amount,
    periodSeconds: amount,
    successThreshold: amount,
    failureThreshold: amount,
  })
  .refine(
    ({ exec, httpGet, tcpSocket }) => [exec, httpGet, tcpSocket].filter(Boolean).length === 1,
    "A probe needs exactly one of exec, httpGet and tcpSocket.",
  );

const probes = z.strictObject({
  livenessProbe: probe
    .refine(({ successThreshold = 1 }) => successThreshold <= 1, "successThreshold must be 1.")
    .nullish(),
  readinessProbe: probe.nullish(),
});

/** Each section is a map that is merged over the current one. Null removes a key. */
export const configPatch = z
  .strictObject({
    values: z.record(
      z
        .string()
        .max(253)
        .regex(/^[A-Za-z_]\w*$/, "A key has only letters, digits and _, and no digit first."),
      scalar.nullable(),
    ),
    memory: perType(
      pair(String.raw`(\d{1,12}(B|[KMG]B?)|0)`),
      "Give LIMIT or REQUEST/LIMIT, each a whole number with B, K, M or G, such as 64M/128M.",
    ),
    cpu: perType(pair(String.raw`(\d*\.)?\d+m?`), "Give LIMIT or REQUEST/LIMIT, such as 250m/1.5."),
    tags: z.record(
      z.string().regex(new RegExp(`^(${HOSTNAME}/)?${NAME}$`), "Not a valid Kubernetes label key."),
      matching(new RegExp(`^(${NAME})?$`), "Not a valid Kubernetes label value."),
    ),
    registry: z.record(
      z.string().regex(/^(username|password|hostname)$/i, "The keys are username, password and hostname."),
      scalar.nullable(),
    ),
    healthcheck: z.record(z.union([z.literal("web/cmd"), processType]), probes.nullable()),
    lifecycle_post_start: perType(/\S/, "Give a command."),
    lifecycle_pre_stop: perType(/\S/, "Give a command."),
    termination_grace_period: perType(/^\d{1,6}$/, "Give whole seconds."),
    // What a client that sends back a config it has read also includes.
    ...{ uuid: z.string(), app: z.string(), owner: z.string(), created: z.string(), updated: z.string() },
    unenforced: z.array(z.string()),
  })
  .partial();

export const TEXT_SECTIONS = [
  "values",
  "memory",
  "cpu",
  "tags",
  "registry",
  "lifecycle_post_start",
  "lifecycle_pre_stop",
  "termination_grace_period",
] as const;

export type ConfigPatch = z.infer<typeof configPatch>;
type Probe = z.infer<typeof probe>;
export type Probes = Partial<Record<"livenessProbe" | "readinessProbe", Probe>>;
export type Sections = Record<(typeof TEXT_SECTIONS)[number], Record<string, string>> & {
  healthcheck: Record<string, Probes>;
};

export const EMPTY_SECTIONS: Sections = {
  values: {},
  memory: {},
  cpu: {},
  tags: {},
  registry: {},
  healthcheck: {},
  lifecycle_post_start: {},
  lifecycle_pre_stop: {},
  termination_grace_period: {},
};

function perType(pattern: RegExp, problem: string): z.ZodType<Record<string, string | null>> {
  return z.record(processType, matching(pattern, problem));
}

function matching(pattern: RegExp, problem: string): z.ZodType<string | null> {
  return scalar.pipe(z.string().regex(pattern, problem)).nullable();
}

function pair(quantity: string): RegExp {
  return new RegExp(`^${quantity}(/${quantity})?$`, "i");
}
