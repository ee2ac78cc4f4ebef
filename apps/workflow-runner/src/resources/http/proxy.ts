/** The proxy that `http_proxy`, `https_proxy` and `no_proxy` name for a URL. Loopback never has one. */
export function proxyFromEnvironment({ protocol, hostname, host }: URL): URL | undefined {
  const variable = (name: string): string => process.env[name] ?? process.env[name.toUpperCase()] ?? "";
  const proxy = variable(`${protocol.slice(0, -1)}_proxy`);
  const isExempt = variable("no_proxy")
    .toLowerCase()
    .split(/[\s,]+/)
    .map((entry) => entry.replace(/^\*?\./, ""))
    .some(
      (entry) =>
        entry === "*" || (entry !== "" && [hostname, host].some((name) => `.${name}`.endsWith(`.${entry}`))),
    );
  if (!proxy || isExempt || /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(hostname)) return undefined;
  return new URL(proxy.includes("://") ? proxy : `http://${proxy}`);
}
