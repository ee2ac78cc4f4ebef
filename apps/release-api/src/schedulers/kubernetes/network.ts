import { DEFAULT_PORT } from "../../model/sections.js";
import type { AppRef } from "../../model/workload.js";
import { headOf, labelsOf, type Manifest } from "./objects.js";

export function serviceOf(app: AppRef, type = "cmd", targetPort = DEFAULT_PORT): Manifest {
  const ports = [{ name: "http", port: 80, targetPort, protocol: "TCP" }];
  return { ...headOf(app, "Service", app.id), spec: { selector: labelsOf(app, { type }), ports } };
}

export function ingressOf(app: AppRef, domains: string[], platformDomain: string | undefined): Manifest {
  const backend = { service: { name: app.id, port: { number: 80 } } };
  const rules = domains.map((domain) => ({
    host: platformDomain && !domain.includes(".") ? `${domain}.${platformDomain}` : domain,
    http: { paths: [{ path: "/", pathType: "Prefix", backend }] },
  }));
  return { ...headOf(app, "Ingress", app.id), spec: { rules } };
}
