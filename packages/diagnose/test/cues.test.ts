import { expect, test } from "vitest";
import { cues } from "../src/lines/cues.js";

test.each([..."0123456789"])(
  "a place that ends in %s is a cue, so it is seen far from a log's end",
  (digit) => {
    expect(cues().heaviest(`a.py:8:${digit}: E128`).weight).toBe(1);
  },
);
