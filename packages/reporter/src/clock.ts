/**
 * Dates one reporter's failures, recoveries and changes. A receiver orders them by time: it takes a failure to be
 * over if a recovery has the same one, and looks for a change before it. So that order must survive a shared
 * millisecond, and a clock that is set back.
 */
export class Clock {
  private lastFailure = 0;
  private lastRecovery = 0;
  private lastChange = 0;

  forFailure(): string {
    const time = Math.max(Date.now(), this.lastRecovery + 1, this.lastChange + 1);
    this.lastFailure = Math.max(this.lastFailure, time);
    return new Date(time).toISOString();
  }

  forChange(): string {
    this.lastChange = Math.max(Date.now(), this.lastChange);
    return new Date(this.lastChange).toISOString();
  }

  forRecovery(): string {
    this.lastRecovery = Math.max(Date.now(), this.lastFailure, this.lastRecovery);
    return new Date(this.lastRecovery).toISOString();
  }
}
