import { type Envelope, pathOf } from "../envelope.js";
import { type Amounts, cutTree, type Extras, type Limits, NO_LIMITS } from "./cut.js";

type Stage = { lower: keyof Amounts; to: number } | { drop: keyof Extras };

/** Cuts no more than it must, in an order that leaves the root cause's words for last. */
export function shrink(envelope: Envelope, maxBytes: number): Envelope {
  if (fitsIn(envelope, maxBytes)) return envelope;
  const fits = (limits: Limits): boolean => fitsIn(cutTree(envelope, limits), maxBytes);

  let limits = NO_LIMITS;
  for (const stage of stagesFor(envelope, maxBytes)) {
    const before = limits;
    limits = "drop" in stage ? { ...before, [stage.drop]: false } : { ...before, [stage.lower]: stage.to };
    if (!fits(limits)) continue;
    if ("lower" in stage) {
      // The stage may have cut more than was needed.
      const tooHigh = before[stage.lower] === Infinity ? maxBytes : before[stage.lower];
      const fitsAt = (amount: number): boolean => fits({ ...before, [stage.lower]: amount });
      limits = { ...before, [stage.lower]: highestThatFits(stage.to, tooHigh, fitsAt) };
    }
    break;
  }
  return cutTree(envelope, limits);
}

/** Each stage adds to those before it. */
function stagesFor(envelope: Envelope, maxBytes: number): Stage[] {
  // A root message that cannot be whole anyway leaves some room to the rest.
  const canRootBeWhole = (pathOf(envelope).at(-1) ?? envelope).message.length < maxBytes;
  return [
    { lower: "textLength", to: 2000 },
    { lower: "rootMessageLength", to: Math.floor(canRootBeWhole ? maxBytes : maxBytes / 4) },
    { lower: "stackLength", to: 0 },
    { lower: "textLength", to: 300 },
    { lower: "members", to: 3 },
    { lower: "levels", to: 8 },
    { lower: "details", to: 8 },
    { lower: "excerptLength", to: 0 },
    { lower: "members", to: 1 },
    { lower: "levels", to: 3 },
    { lower: "textLength", to: 120 },
    { lower: "details", to: 0 },
    { lower: "levels", to: 2 },
    { drop: "nestedSides" },
    { drop: "sides" },
    { drop: "omittedCounts" },
    { lower: "textLength", to: 60 },
    { lower: "labelLength", to: 80 },
    { lower: "rootMessageLength", to: 60 },
    { lower: "textLength", to: 12 },
    { lower: "labelLength", to: 16 },
    { lower: "rootMessageLength", to: 12 },
  ];
}

/** A binary search, which stops within 2% of the answer. */
function highestThatFits(fitting: number, tooHigh: number, fitsAt: (amount: number) => boolean): number {
  if (tooHigh - fitting <= 1 + fitting / 50) return fitting;
  const middle = Math.floor((fitting + tooHigh) / 2);
  return fitsAt(middle) ? highestThatFits(middle, tooHigh, fitsAt) : highestThatFits(fitting, middle, fitsAt);
}

function fitsIn(envelope: Envelope, maxBytes: number): boolean {
  const json = JSON.stringify(envelope);
  return json.length <= maxBytes && new TextEncoder().encode(json).length <= maxBytes;
}
