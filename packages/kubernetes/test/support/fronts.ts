// What may stand between a client and the API server, on loopback, until the test ends.
import { once } from "node:events";
import { createServer as createHttpServer, request as plainRequest } from "node:http";
import { createServer as createHttpsServer, request } from "node:https";
import { connect, createServer as createTcpServer } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

async function listen(server, scheme, host = "127.0.0.1") {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => socket.destroy())));
  await once(server.listen(0, host), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return `${scheme}://${host}:${server.address().port}`;
}

function serve(tls, handler, host) {
  const server = tls ? createHttpsServer(tls, handler) : createHttpServer(handler);
  return { server, url: listen(server, tls ? "https" : "http", host) };
}

/** Passes requests on to `upstream`, except those that `intercept` answers, by returning true. */
export async function startFront(upstream, { tls, host, intercept = () => false, onAnswer } = {}) {
  const pass = (incoming, response) => {
    if (intercept(incoming, response)) return;
    const options = { method: incoming.method, headers: incoming.headersDistinct, rejectUnauthorized: false };
    delete options.headers.host;
    const outgoing = request(upstream + incoming.url, options, (answer) => {
      onAnswer?.(answer);
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    incoming.pipe(outgoing.on("error", () => response.destroy()));
  };
  return serve(tls, pass, host).url;
}

/** A proxy for which every name is 127.0.0.1. With `login`, it wants that `user:password`. */
export async function startProxy({ tls, login, host } = {}) {
  const forward = (incoming, response) => {
    const { port, pathname, search } = new URL(incoming.url);
    const options = { port, path: pathname + search, method: incoming.method, headers: incoming.headers };
    incoming.pipe(
      plainRequest({ host: "127.0.0.1", ...options }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      ),
    );
  };
  const { server, url } = serve(tls, forward, host);
  server.on("connect", ({ url: target, headers }, socket) => {
    if (login && headers["proxy-authorization"] !== `Basic ${btoa(login)}`)
      return socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    return relay(socket, Number(target.split(":").at(-1)));
  });
  return url;
}

/** A SOCKS5 proxy for which every name is 127.0.0.1. */
export function startSocksProxy() {
  const server = createTcpServer(async (socket) => {
    await once(socket, "data");
    socket.write(Buffer.from([5, 0]));
    const [asked] = await once(socket, "data");
    socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    relay(socket, asked.readUInt16BE(asked.length - 2));
  });
  return listen(server, "socks5");
}

function relay(near, port) {
  const far = connect(port, "127.0.0.1").on("error", () => near.destroy());
  near.on("close", () => far.destroy());
  near.pipe(far).pipe(near);
}

/** An OIDC provider for the client `cli`. Each refresh token works once: `refresh-0`, then `refresh-1`. */
export async function startIdentityProvider({ tls, idToken, secret = "", takes = "header" }) {
  const provider = { refreshes: 0 };
  const answer = async (incoming, response) => {
    const reply = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (incoming.url === "/realm/.well-known/openid-configuration")
      return reply(200, { issuer: provider.url, token_endpoint: `${provider.url}/token` });
    const form = new URLSearchParams(await text(incoming));
    const [id, given] =
      takes === "header"
        ? atob(incoming.headers.authorization?.slice(6) ?? "")
            .split(":")
            .map(decodeURIComponent)
        : [form.get("client_id"), form.get("client_secret") ?? ""];
    if (id !== "cli" || given !== secret) return reply(401, { error: "invalid_client" });
    if (
      form.get("grant_type") !== "refresh_token" ||
      form.get("refresh_token") !== `refresh-${provider.refreshes}`
    )
      return reply(400, {
        error: "invalid_grant",
        error_description: `${form.get("refresh_token")} is spent`,
      });
    const next = `refresh-${++provider.refreshes}`;
    return reply(200, { access_token: "unused", id_token: idToken(), refresh_token: next });
  };
  provider.url = `${await serve(tls, answer).url}/realm`;
  return provider;
}

export function jwtExpiring(inSeconds) {
  const claims = { exp: Math.round(Date.now() / 1000) + inSeconds };
  return `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.c2ln`;
}
