// A registry that answers each image with the status that is its name: localhost:5001/429:1.
import { createServer } from "node:http";

const errors = {
  401: { code: "UNAUTHORIZED", message: "authentication required" },
  403: { code: "DENIED", message: "requested access to the resource is denied" },
  429: { code: "TOOMANYREQUESTS", message: "You have reached your pull rate limit" },
};

createServer((request, response) => {
  const status = Number(/^\/v2\/(\d{3})\//.exec(request.url)?.[1] ?? 200);
  if (status === 401) response.setHeader("www-authenticate", 'Basic realm="lab"');
  response.writeHead(status, { "content-type": "application/json" });
  response.end(JSON.stringify(errors[status] ? { errors: [errors[status]] } : {}));
}).listen(5001, "127.0.0.1", () => console.log("listening"));
