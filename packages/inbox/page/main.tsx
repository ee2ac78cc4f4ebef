import { type JSX, render } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { hasToken, ping, signOut, useLive } from "./api.js";
import { type Connection, useConnection, watchForSilence } from "./connection.js";
import { ignoreSecondClicks } from "./double-click.js";
import { listenForShortcuts } from "./keyboard.js";
import { FILTERS, linkTo, pick, useQuery } from "./location.js";
import { followLinks } from "./navigation.js";
import { Silence, StoreStatus } from "./parts/status.js";
import { CauseView } from "./views/cause.js";
import { CausesView } from "./views/causes.js";
import { ConnectView } from "./views/connect.js";
import { FailureView } from "./views/failure.js";
import { ReportsView } from "./views/reports.js";
import { SignIn } from "./views/sign-in.js";
import { Upgrading } from "./views/upgrading.js";

const CONNECTIONS: Record<Connection, string> = {
  live: "Live",
  silent: "Not answering",
  offline: "Reconnecting",
  unauthorized: "Locked",
  upgrading: "Upgrading",
};
const NAME_POLL_MS = 60_000;

function App(): JSX.Element {
  const query = useQuery();
  const connection = useConnection();
  const main = useRef<HTMLElement>(null);
  const { view, cause, report, from = "" } = query;
  const isSignedIn = hasToken() && connection !== "unauthorized";
  const me = useLive<{ name: string | null }>(isSignedIn ? "v1/me" : undefined, NAME_POLL_MS).data?.name;
  const filters = pick(query, FILTERS);
  const isConnect = view === "connect";
  const isReports = !isConnect && (view === "reports" || report !== undefined);

  // The link that was followed is gone, and the keyboard's place with it.
  useLayoutEffect(() => main.current?.focus({ preventScroll: true }), [view, cause, report]);

  let content = isReports ? <ReportsView query={query} /> : <CausesView query={query} me={me} />;
  if (isConnect) content = <ConnectView isLocked={connection === "unauthorized"} />;
  else if (connection === "unauthorized") content = <SignIn />;
  else if (connection === "upgrading") content = <Upgrading />;
  else if (report) content = <FailureView key={report} id={report} source={from} />;
  else if (cause) content = <CauseView key={cause} fingerprint={cause} query={query} me={me} />;

  return (
    <>
      <header class="bar">
        <a class="brand" href="./">
          <img src="icon.svg" alt="" width="24" height="24" />
          <span>Failform</span>
        </a>
        <nav aria-label="Views">
          <a href={linkTo(filters)} aria-current={isReports || isConnect ? undefined : "page"}>
            Causes
          </a>
          <a href={linkTo({ view: "reports", ...filters })} aria-current={isReports ? "page" : undefined}>
            Reports
          </a>
          <a href={linkTo({ view: "connect" })} aria-current={isConnect ? "page" : undefined}>
            Connect<span class="if-wide"> a service</span>
          </a>
        </nav>
        <span class={`connection ${connection}`} role="status">
          {CONNECTIONS[connection]}
        </span>
        {isSignedIn && (
          <button type="button" class="link" title={me ? `Signed in as ${me}` : undefined} onClick={signOut}>
            Sign out
          </button>
        )}
      </header>
      <main ref={main} tabIndex={-1}>
        {connection === "live" && <StoreStatus />}
        {connection === "silent" && <Silence />}
        {content}
      </main>
      <footer class="keys">
        <kbd>/</kbd> search <kbd>j</kbd>
        <kbd>k</kbd> move <kbd>Enter</kbd> open <kbd>x</kbd> select <kbd>a</kbd> select all <kbd>r</kbd>{" "}
        resolve selected <kbd>m</kbd> mute selected
      </footer>
    </>
  );
}

ignoreSecondClicks();
followLinks();
listenForShortcuts();
watchForSilence(ping);
render(<App />, document.body);
