import type { FastifyInstance } from "fastify";

// The build puts the bundled page here (see tsup.config.ts), so ESM, CommonJS and bundles need no files.
declare const PAGE_FILES: Record<"html" | "script" | "style" | "icon", string>;

// Should reported text ever get into the markup, it still could neither run nor load anything.
const POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
  "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/** The page itself holds no data, so it needs no token. Its links are relative, to work under any prefix. */
export function servePage(app: FastifyInstance): void {
  const { html, script, style, icon } = PAGE_FILES;
  app.get("/", async (request, reply) => {
    const { pathname, search } = new URL(request.url, "http://localhost");
    if (!pathname.endsWith("/")) return reply.redirect(`./${pathname.split("/").at(-1)}/${search}`);
    return reply
      .headers({ "content-security-policy": POLICY, "referrer-policy": "same-origin" })
      .type("text/html; charset=utf-8")
      .send(html);
  });
  for (const [path, type, content] of [
    ["/page.js", "text/javascript", script],
    ["/page.css", "text/css", style],
    ["/icon.svg", "image/svg+xml", icon],
  ] as const) {
    app.get(path, async (_request, reply) => reply.type(`${type}; charset=utf-8`).send(content));
  }
}
