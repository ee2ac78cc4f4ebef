// Traces of any size, laid out as each runtime prints them. The root cause says ROOT, and the outermost level "level 0".
export const ROOT = "the port is 0";

const times = (count, line) => Array.from({ length: count }, (_, n) => line(n));
const messages = (levels) => [...times(levels - 1, (n) => `level ${n}`), ROOT];
const lines = (...parts) => `${parts.flat(Infinity).join("\n")}\n`;
const PYTHON_LINK = "\nThe above exception was the direct cause of the following exception:\n\n";
const pythonLevel = (message, frames) =>
  lines(
    "Traceback (most recent call last):",
    times(frames, (n) => [`  File "/app/shop.py", line ${n}, in load`, "    load()"]),
    `ValueError: ${message}`,
  );
const javaFrames = (frames) => times(frames, (n) => `\tat com.shop.Cart.load(Cart.java:${n})`);

export const TRACES = {
  Java: (levels, frames) =>
    lines(
      messages(levels).map((message, n) => [
        `${n ? "Caused by:" : 'Exception in thread "main"'} java.lang.IllegalStateException: ${message}`,
        javaFrames(frames),
      ]),
    ),
  Python: (levels, frames) =>
    messages(levels)
      .reverse()
      .map((message) => pythonLevel(message, frames))
      .join(PYTHON_LINK),
  "Python, with causes that were never raised": (levels, frames) =>
    messages(levels)
      .map((message, n) => (n ? `ValueError: ${message}\n` : pythonLevel(message, frames)))
      .reverse()
      .join(PYTHON_LINK),
  "Node.js": (levels, frames) =>
    lines(
      messages(levels).map((message, n) => [
        `${"  ".repeat(n)}${n ? "[cause]: " : ""}Error: ${message}`,
        times(frames, (frame) => {
          const brace = frame === frames - 1 && n < levels - 1 ? " {" : "";
          return `${"  ".repeat(n)}    at load (/app/shop.js:${frame}:7)${brace}`;
        }),
      ]),
      times(levels - 1, (n) => `${"  ".repeat(levels - 2 - n)}}`),
    ),
  Go: (levels, frames) =>
    lines(
      messages(levels)
        .reverse()
        .map((message, n) => `${n ? "\t" : ""}panic: ${message}${n < levels - 1 ? " [recovered]" : ""}`),
      times(frames, (n) => [
        "",
        `goroutine ${n + 1} [select]:`,
        "main.(*Cart).load(0xc0001)",
        "\t/app/cart.go:9 +0x1d",
      ]),
    ),
  "Go's wrapped errors": (levels) => `failed to start: ${messages(levels).join(": ")} in "/etc/shop.yaml"\n`,
  ".NET": (levels, frames) =>
    lines(
      messages(levels).map(
        (message, n) =>
          `${n ? " --->" : "Unhandled exception."} System.InvalidOperationException: ${message}`,
      ),
      times(levels, (n) => [
        n ? "   --- End of inner exception stack trace ---" : [],
        times(frames, (frame) => `   at Shop.Cart.Load() in /app/Cart.cs:line ${frame}`),
      ]),
    ),
  Rust: (levels, frames) =>
    lines(
      "Error: level 0\n\nCaused by:",
      messages(levels)
        .slice(1)
        .map((message, n) => `${String(n).padStart(5)}: ${message}`),
      "\nStack backtrace:",
      times(frames, (n) => [`${String(n).padStart(4)}: shop::load`, "             at ./src/main.rs:9:5"]),
    ),
  "a JSON record": (levels) =>
    `{"level":"error","err":${messages(levels)
      .map((message) => `{"type":"LoadError","message":"${message}"`)
      .join(',"cause":')}${"}".repeat(levels)}}\n`,
  "Python in a JSON record": (levels, frames) =>
    `${JSON.stringify({ level: "error", exception: TRACES.Python(levels, frames) })}\n`,
  "Python in a logfmt record": (levels, frames) =>
    `level=error err=${JSON.stringify(TRACES.Python(levels, frames))}\n`,
  "Java in a Cause": (levels, frames) =>
    `${JSON.stringify({ Error: "States.TaskFailed", Cause: TRACES.Java(levels, frames) })}\n`,
};

export const rustPanic = (frames) =>
  lines(
    `thread 'main' panicked at src/main.rs:2:5:\n${ROOT}\nstack backtrace:`,
    times(frames, (n) => [`${String(n).padStart(4)}: shop::load`, "             at ./src/main.rs:9:5"]),
  );
