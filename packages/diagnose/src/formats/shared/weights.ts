/** How surely a block is why the run failed. */
export const WEIGHT = {
  /** The tool stopped, and this is its reason. */
  reason: 10,
  /** A reason, in a shape that programs also print and then carry on from. */
  likely: 8.5,
  /** The same, where a later exception or known cause should win. */
  stated: 7.5,
  /** Any plain statement of a cause elsewhere says more. */
  weak: 4.5,
  /** Says only that something failed. */
  announcement: 1,
};
