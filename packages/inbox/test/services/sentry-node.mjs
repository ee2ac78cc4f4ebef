// Fails in four ways, with Sentry's SDK set to send all that it can. SENTRY_DSN says where to.
import * as Sentry from "@sentry/node";

Sentry.init({
  release: "cart@1.2.3",
  environment: "staging",
  serverName: "web-1",
  sendDefaultPii: true,
  tracesSampleRate: 1,
});
Sentry.setUser({ email: process.env.PRIVATE });
Sentry.setExtra("basket", process.env.PRIVATE);
Sentry.addBreadcrumb({ message: process.env.PRIVATE });
Sentry.getCurrentScope().addAttachment({
  filename: "a.txt",
  data: `${process.env.PRIVATE}\n`.repeat(10_000),
});

function loadCart() {
  throw new Error("cannot load the cart", { cause: new Error("connect ECONNREFUSED db:5432") });
}

Sentry.startSpan({ name: "GET /cart" }, () => {
  try {
    loadCart();
  } catch (error) {
    Sentry.captureException(error);
  }
});
const members = [new Error("first", { cause: new RangeError("below") }), new Error("second")];
Sentry.captureException(new AggregateError(members, "no mirror answered"));
Sentry.captureMessage("the queue is slow", "warning");
await Sentry.flush(30_000);
setImmediate(() => {
  throw new Error("the end");
});
