import { isDeepStrictEqual } from "node:util";
import type { Envelope } from "@failform/error-envelope";
import { failureOfHost, type Survey, surveyHost } from "../check/check.js";
import { CURRENT_CONFIG } from "../cluster/operator.js";
import type { Expectation } from "../config/expectation.js";
import { SHADOW, SSH_FOLDER, SSH_FRAGMENTS } from "../host/accounts.js";
import type { Host } from "../host/host.js";
import { hostJournal } from "../host/journalctl.js";
import { peekState } from "../state/read.js";
import { FORCE_FILE, STATE_FILE, UNDO_LOG } from "../state/state.js";
import { dependencyFolders } from "../systemd/enablement.js";
import { UNIT_FOLDER } from "../systemd/unit-files.js";
import type { Watcher } from "./watcher.js";

/** Checks the host again and again: its files every time, and what takes programs once an interval. */
export class Inspector {
  private last?: { at: number; expected: Expectation | null; survey: Survey };

  constructor(
    private readonly host: Host,
    private readonly watcher: Watcher,
    private readonly configs: string[],
    private readonly intervalMs: number,
  ) {}

  /** Milliseconds until the next full check. */
  get dueIn(): number {
    return this.last ? Math.max(0, this.last.at + this.intervalMs - performance.now()) : 0;
  }

  watch(expected: Expectation | null): void {
    const { paths = [], units = [], enablement = units } = expected ?? {};
    const unitFolders = enablement.length > 0 ? [UNIT_FOLDER, ...dependencyFolders(this.host.tree)] : [];
    const folders = [...unitFolders, SSH_FOLDER, SSH_FRAGMENTS];
    const watched = [...paths.map(({ path }) => path), ...folders.map((folder) => `${folder}/*`)];
    this.watcher.follow([...watched, SHADOW, FORCE_FILE, STATE_FILE, UNDO_LOG, CURRENT_CONFIG], this.configs);
  }

  async inspect(expected: Expectation | null): Promise<Envelope | null> {
    const { host } = this;
    const state = peekState(host.tree);
    // A timer may fire a moment early.
    if (!this.last || this.dueIn < 5 || !isDeepStrictEqual(expected, this.last.expected)) {
      const survey = await surveyHost(host, hostJournal(host), expected, state);
      this.last = { at: performance.now(), expected, survey };
    }
    return failureOfHost(host, expected, this.last.survey, state);
  }
}
