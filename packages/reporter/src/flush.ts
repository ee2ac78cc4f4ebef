import type { Envelope } from "@failform/error-envelope";
import { Courier, type Tally } from "./delivery/courier.js";
import { warner } from "./delivery/warnings.js";
import { openDestinations } from "./destinations/open.js";
import type { ReporterOptions } from "./reporter.js";
import { defaultSpoolDir, folderOf, spooledDestinations } from "./spool/folder.js";
import { Queue } from "./spool/queue.js";

export interface FlushOptions extends Pick<ReporterOptions, "token" | "spoolDir" | "onWarning"> {
  /** By default every destination in the spool whose URL needs no secret. */
  to?: string[];
  /** How long to go on with a destination that takes nothing: 5 s by default. */
  timeoutMs?: number;
}

export interface Flushed extends Tally {
  /** Its URL, without credentials. */
  destination: string;
  /** Where its pending reports are, one a file. */
  folder: string;
  /** Why reports are still pending, when a delivery was tried. */
  error: Envelope | null;
}

/** Sends what waits in the spool. Destinations that were not tried are listed too, if anything waits for them. */
export async function flushSpool(options: FlushOptions = {}): Promise<Flushed[]> {
  const { spoolDir = defaultSpoolDir(), timeoutMs = 5000, token } = options;
  const spooled = await spooledDestinations(spoolDir);
  const to = options.to ?? spooled.filter(({ complete }) => complete).map(({ url }) => url);
  const destinations = openDestinations(to, token);
  const warn = warner(options.onWarning, [token ?? "", ...destinations.flatMap(({ secrets }) => secrets)]);

  const tried = await Promise.all(
    destinations.map(async (destination): Promise<Flushed> => {
      const courier = new Courier(destination, new Queue(spoolDir, destination, warn), warn);
      const { delivered, pending, dropped, error } = await courier.close(timeoutMs, { patient: true });
      return {
        destination: destination.url,
        folder: folderOf(spoolDir, destination),
        delivered,
        pending,
        dropped,
        error,
      };
    }),
  );
  const others = spooled
    .filter(({ key }) => !destinations.some((destination) => destination.key === key))
    .map((other) => ({
      destination: other.url,
      folder: folderOf(spoolDir, other),
      delivered: 0,
      pending: other.pending,
      dropped: 0,
      error: null,
    }));
  return [...tried, ...others];
}
