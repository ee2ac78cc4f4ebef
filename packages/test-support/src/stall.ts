import { request } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** Posts all of a body but its last byte. `answer` has the status and text, or the error of a cut connection. */
export function stall(url, bytes, headers = {}) {
  const upload = request(url, { method: "POST", headers: { "content-length": bytes + 1, ...headers } });
  onTestFinished(() => void upload.destroy());
  const answer = new Promise((resolve) => {
    upload.on("error", (error) => resolve({ error }));
    upload.on("response", (response) =>
      text(response).then(
        (body) => resolve({ status: response.statusCode, headers: response.headers, text: body }),
        (error) => resolve({ error }),
      ),
    );
  });
  upload.write(Buffer.alloc(bytes, " "));
  return { upload, answer };
}
