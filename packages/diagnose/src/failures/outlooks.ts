export const passingOutage = { fault: "infrastructure", retryable: true } as const;
export const lastingOutage = { fault: "infrastructure", retryable: false } as const;
export const mistake = { fault: "user", retryable: false } as const;
