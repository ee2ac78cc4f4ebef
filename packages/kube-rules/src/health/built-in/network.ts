import { listAt, textAt } from "../fields.js";
import { type Health, pending, ready } from "../verdict.js";

export function service(object: object): Health {
  return textAt(object, "spec", "type") === "LoadBalancer" ? ingress(object) : ready("exists");
}

export function ingress(object: object): Health {
  const address = listAt(object, "status", "loadBalancer", "ingress")
    .map((point) => textAt(point, "ip") || textAt(point, "hostname"))
    .find(Boolean);
  return address ? ready(`has the address ${address}`) : pending("has no address yet");
}
