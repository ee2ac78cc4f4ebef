import { ignoringErrors } from "@failform/runtime/ignoring-errors";
import { expectedOf, hasOperator, isOperatorUpdating, RenderedConfig } from "../cluster/operator.js";
import type { Expectation } from "../config/expectation.js";
import { type Status, statusOf, working } from "../failures/to-status.js";
import type { Tree } from "../host/tree.js";
import { peekState } from "../state/read.js";
import { UNDO_LOG } from "../state/state.js";
import type { Daemon, Turn } from "./loop.js";

// An undo log that is older than this is taken for a killed apply's, and what it left is drift.
const APPLY_MS = 5 * 60_000;

/** Checks and reports, and changes nothing on the host. */
export function observer({ host, announcer, inspector, load }: Daemon): Turn {
  const rendered = new RenderedConfig(host.tree, announcer.cluster);
  let wasQuiet = false;

  async function expectation(): Promise<Expectation | null> {
    const given = load ? (await load()).expected : await rendered.load(announcer.node);
    const expected = given ?? peekState(host.tree)?.applied;
    return expected ? expectedOf(host.tree, announcer.node, expected) : null;
  }

  async function look(): Promise<Status> {
    try {
      const expected = await expectation();
      inspector.watch(expected);
      return statusOf(await inspector.inspect(expected));
    } catch (error) {
      inspector.watch(null);
      return statusOf(error);
    }
  }

  /** The operator says that it is working before it touches a file, so asking afterwards is enough. */
  async function isQuiet(): Promise<boolean> {
    // A Node that was never read may yet turn out to be the operator's.
    if (!announcer.node || hasOperator(host.tree, announcer.node)) await announcer.refresh();
    const quiet = isOperatorUpdating(announcer.node);
    if (quiet && !wasQuiet)
      announcer.log("the machine-config operator is updating this node; waiting for it");
    wasQuiet = quiet;
    return quiet;
  }

  return async () => {
    if (await isQuiet()) return "soon";
    const applied = peekState(host.tree)?.digest;
    const status = await look();
    if (status.error && (await isQuiet())) return "soon";
    if (status.error && (isApplying(host.tree) || applied !== peekState(host.tree)?.digest)) {
      await announcer.announce(working("an apply is under way"));
      return "soon";
    }
    await announcer.announce(status);
    return "idle";
  };
}

function isApplying(tree: Tree): boolean {
  // Only root may look there.
  return Math.abs(Date.now() - (ignoringErrors(() => tree.lstat(UNDO_LOG))?.mtimeMs ?? 0)) < APPLY_MS;
}
