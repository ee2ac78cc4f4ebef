import { type JSX, render } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { useConnection } from "./api.js";
import { listenForShortcuts } from "./keyboard.js";
import { FILTERS, followLinks, linkTo, pick, useQuery } from "./location.js";
import { StoreStatus } from "./parts/status.js";
import { CauseView } from "./views/cause.js";
import { CausesView } from "./views/causes.js";
import { ConnectView } from "./views/connect.js";
import { FailureView } from "./views/failure.js";
import { ReportsView } from "./views/reports.js";
import { SignIn } from "./views/sign-in.js";
import { Upgrading } from "./views/upgrading.js";

function App(): JSX.Element {
  const query = useQuery();
  const connection = useConnection();
  const main = useRef<HTMLElement>(null);
  const { view, cause, report, from = "" } = query;
  const filters = pick(query, FILTERS);
  const isConnect = view === "connect";
  const isReports = !isConnect && (view === "reports" || report !== undefined);

  // The link that was followed is gone, and the keyboard's place with it.
  useEffect(() => main.current?.focus({ preventScroll: true }), [view, cause, report]);

  let content = isReports ? <ReportsView query={query} /> : <CausesView query={query} />;
  if (isConnect) content = <ConnectView isLocked={connection === "unauthorized"} />;
  else if (connection === "unauthorized") content = <SignIn />;
  else if (connection === "upgrading") content = <Upgrading />;
  else if (report) content = <FailureView key={report} id={report} source={from} />;
  else if (cause) content = <CauseView key={cause} fingerprint={cause} query={query} />;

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
          {
            { live: "Live", offline: "Reconnecting", unauthorized: "Locked", upgrading: "Upgrading" }[
              connection
            ]
          }
        </span>
      </header>
      <main ref={main} tabIndex={-1}>
        {connection === "live" && <StoreStatus />}
        {content}
      </main>
      <footer class="keys">
        <kbd>/</kbd> search <kbd>j</kbd>
        <kbd>k</kbd> move <kbd>Enter</kbd> open
      </footer>
    </>
  );
}

followLinks();
listenForShortcuts();
render(<App />, document.body);
