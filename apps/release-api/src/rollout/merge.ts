import { invalid, refuse } from "../failures/refusal.js";
import { own } from "../model/records.js";
import {
  type ConfigPatch,
  DEFAULT_PORT,
  type Probes,
  type Sections,
  TEXT_SECTIONS,
} from "../model/sections.js";

// Values that the controller itself reads, with the least and the most that each may be.
const NUMBERS = {
  PORT: [1, 65_535],
  DEIS_DEPLOY_TIMEOUT: [1, 86_400],
  DEIS_DEPLOY_BATCHES: [1, 10_000],
  HEALTHCHECK_TIMEOUT: [1, 86_400],
  HEALTHCHECK_INITIAL_DELAY: [0, 86_400],
  HEALTHCHECK_PERIOD_SECONDS: [1, 86_400],
  HEALTHCHECK_SUCCESS_THRESHOLD: [1, 86_400],
  HEALTHCHECK_FAILURE_THRESHOLD: [1, 86_400],
} as const;

/** The config after a change. Throws a `Refusal` if that would not be valid. */
export function mergeConfig(current: Sections, patch: ConfigPatch): Sections {
  const registry = Object.entries(patch.registry ?? {}).map(([key, value]) => [key.toLowerCase(), value]);
  const changes: ConfigPatch = { ...patch, registry: Object.fromEntries(registry) };
  const merged = { ...current };
  for (const name of TEXT_SECTIONS) merged[name] = mergeMap(name, current[name], changes[name]);
  checkValues(merged);

  merged.healthcheck = withLegacyProbes(current, merged.values, Object.keys(patch.values ?? {}));
  for (const [type, change] of Object.entries(patch.healthcheck ?? {})) {
    if (change && Object.keys(change).length === 0) continue;
    const probes = change && mergeMap(`healthcheck ${type}`, own(merged.healthcheck, type) ?? {}, change);
    const isLeft = probes !== null && Object.keys(probes).length > 0;
    merged.healthcheck = mergeMap("healthcheck", merged.healthcheck, { [type]: isLeft ? probes : null });
  }
  return merged;
}

export function mergeMap<Value>(
  name: string,
  current: Record<string, Value>,
  changes: Record<string, Value | null | undefined> = {},
): Record<string, Value> {
  const merged = new Map(Object.entries(current));
  for (const [key, value] of Object.entries(changes)) {
    if (value === null && !merged.delete(key)) throw refuse(422, `${key} does not exist under ${name}`);
    if (value !== null && value !== undefined) merged.set(key, value);
  }
  return Object.fromEntries(merged);
}

function checkValues({ values }: Sections): void {
  for (const [key, [least, most]] of Object.entries(NUMBERS)) {
    const value = values[key];
    if (value !== undefined && !(/^\d+$/.test(value) && Number(value) >= least && Number(value) <= most))
      throw invalid("values", `${key}: Give a whole number from ${least} to ${most}.`);
  }
  if (values.FAILFORM_ERROR_FILE !== undefined)
    throw invalid("values", "FAILFORM_ERROR_FILE: The server sets this for each process.");
  if (values.HEALTHCHECK_URL !== undefined && !/^\/[^\s?#]*$/.test(values.HEALTHCHECK_URL))
    throw invalid("values", "HEALTHCHECK_URL: Give only a path, such as /healthz.");
}

/** HEALTHCHECK_URL and its companions stand for both probes of `web/cmd`. */
function withLegacyProbes(
  current: Sections,
  values: Sections["values"],
  changed: string[],
): Sections["healthcheck"] {
  const { "web/cmd": _, ...others } = current.healthcheck;
  const path = values.HEALTHCHECK_URL;
  if (path === undefined) return changed.includes("HEALTHCHECK_URL") ? others : current.healthcheck;
  if (!changed.some((key) => key === "PORT" || key.startsWith("HEALTHCHECK_"))) return current.healthcheck;
  const shared = {
    httpGet: { path, port: Number(values.PORT ?? DEFAULT_PORT) },
    timeoutSeconds: Number(values.HEALTHCHECK_TIMEOUT ?? 50),
    periodSeconds: Number(values.HEALTHCHECK_PERIOD_SECONDS ?? 10),
    failureThreshold: Number(values.HEALTHCHECK_FAILURE_THRESHOLD ?? 3),
  };
  const delay = values.HEALTHCHECK_INITIAL_DELAY;
  const probes: Probes = {
    livenessProbe: { ...shared, initialDelaySeconds: Number(delay ?? 50), successThreshold: 1 },
    readinessProbe: {
      ...shared,
      initialDelaySeconds: Number(delay ?? 5),
      successThreshold: Number(values.HEALTHCHECK_SUCCESS_THRESHOLD ?? 1),
    },
  };
  return { ...others, "web/cmd": probes };
}
