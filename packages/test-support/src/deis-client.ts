import { expect } from "vitest";

export const PASSWORD = "correct horse";

/** Speaks as the Deis CLI does: lower-case `token`, a trailing slash, and a JSON type even with no body. */
export function client(url, token?) {
  async function call(method, path, body?, options = {}) {
    const [route, query] = path.split("?");
    const response = await fetch(`${url}/v2/${route}${route && "/"}${query ? `?${query}` : ""}`, {
      method,
      headers: { "content-type": "application/json", ...(token && { authorization: `token ${token}` }) },
      body:
        body === undefined || typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body),
      redirect: "error",
      ...options,
    });
    const text = await response.text();
    const isJson = response.headers.get("content-type")?.includes("json");
    return {
      status: response.status,
      body: isJson && text ? JSON.parse(text) : text,
      headers: response.headers,
    };
  }
  /** The body of a request that has to succeed. */
  async function ok(method, path, body?) {
    const answer = await call(method, path, body);
    expect(answer.status, `${method} ${path}: ${JSON.stringify(answer.body)}`).toBeLessThan(300);
    return answer.body;
  }
  return {
    token,
    call,
    ok,
    get: (path) => ok("GET", path),
    post: (path, body?) => call("POST", path, body),
    releases: async (app = "shop") => (await ok("GET", `apps/${app}/releases`)).results,
    pods: async (app = "shop") => (await ok("GET", `apps/${app}/pods`)).results,
    async addUser(username) {
      await ok("POST", "auth/register", { username, password: PASSWORD });
      return login(url, username);
    },
  };
}

export async function login(url, username, password = PASSWORD) {
  return client(url, (await client(url).ok("POST", "auth/login", { username, password })).token);
}
