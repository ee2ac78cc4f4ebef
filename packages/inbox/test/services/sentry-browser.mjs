// A page's script, with Sentry's SDK.
import * as Sentry from "@sentry/browser";

function totalOf(cart) {
  return cart.items.length;
}

/** Fails, and resolves to the status with which the event was answered. */
globalThis.checkOut = (dsn) => {
  const client = Sentry.init({ dsn, release: "shop@1", sendDefaultPii: true });
  const answered = new Promise((resolve) =>
    client.on("afterSendEvent", (_, answer) => resolve(answer?.statusCode)),
  );
  try {
    totalOf({});
  } catch (error) {
    Sentry.captureException(error);
  }
  return answered;
};
