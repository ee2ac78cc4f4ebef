// Plain data in the shape of a `FailureTable`, as this package imports nothing. The code uses only its type.

export const title = "Whatever was thrown";

export const failures = {
  entries: {
    Error: { meaning: "A string was thrown, or an error that has no name" },
    NonError: { meaning: "Something was thrown that is not an error" },
    InvalidValue: { meaning: "One issue of a zod error" },
  },
};

export type FailureName = keyof typeof failures.entries;
