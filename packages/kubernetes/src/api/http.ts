import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest, type RequestOptions } from "node:https";
import { isIP } from "node:net";
import { checkServerIdentity } from "node:tls";
import { urlToHttpOptions } from "node:url";
import { onAbort } from "@failform/runtime/timers";

interface HttpRequest {
  url: URL;
  options: RequestOptions;
  body?: string;
  signal: AbortSignal;
  /** Whether the request, with its credentials, may go there instead. */
  mayRedirectTo(url: URL): boolean;
}

const MAX_REDIRECTS = 10;
const MAX_HEADER_BYTES = 2 ** 20;

/** Resolves once the answer's headers are in. A redirect that may not be followed is the answer. */
export async function openRequest(request: HttpRequest): Promise<IncomingMessage> {
  for (let { url } = request, redirects = 0; ; redirects++) {
    const response = await openOnce({ ...request, url });
    const next = redirectOf(response, url, request.options.method);
    if (!next || redirects === MAX_REDIRECTS || !request.mayRedirectTo(next)) return response;
    response.destroy();
    url = next;
  }
}

function redirectOf({ statusCode = 0, headers }: IncomingMessage, from: URL, method = "GET"): URL | null {
  // The others turn a write into a read, which would pass for its success.
  const followed = method === "GET" ? [301, 302, 303, 307, 308] : [307, 308];
  const { location } = headers;
  if (!followed.includes(statusCode) || !location || !URL.canParse(location, from.href)) return null;
  return new URL(location, from);
}

async function openOnce(sent: HttpRequest): Promise<IncomingMessage> {
  const { url, options, signal } = sent;
  const address = urlToHttpOptions(url);
  const name = options.servername || address.hostname || "";
  // Not a string, which would make Node.js encode the headers as UTF-8 a second time.
  const body = sent.body === undefined ? undefined : Buffer.from(sent.body);
  const request = (url.protocol === "https:" ? httpsRequest : httpRequest)({
    ...address,
    ...options,
    servername: isIP(name) ? "" : name,
    // Through a proxy, Node.js would check an IP address's certificate against the proxy's name.
    checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
    maxHeaderSize: MAX_HEADER_BYTES,
    headers: { "user-agent": "failform", ...(body && { "content-length": body.length }), ...options.headers },
  });
  // Not the `signal` option, which stays on a kept-alive socket after its request.
  onAbort(signal, () => request.destroy());
  try {
    return await new Promise((resolve, reject) => {
      // A proxy's refusal would otherwise read as the server's.
      request.on("proxyConnect", ({ statusCode, statusText }: { statusCode: number; statusText: string }) => {
        if (statusCode !== 200) request.destroy(new Error(`the proxy answered ${statusCode} ${statusText}`));
      });
      request.on("response", resolve).on("error", reject).end(body);
    });
  } catch (error) {
    // The server may have closed an idle connection just as we took it.
    if (request.reusedSocket && options.method === "GET" && !signal.aborted) return openOnce(sent);
    throw error;
  }
}
