import { fingerprint } from "@failform/error-envelope";
import { expect, test } from "vitest";
import { explain } from "../src/index.js";
import { filler, levels, why } from "./support.js";

const rubyBug = (
  method,
  line,
) => `/srv/task.rb:${line}:in \`${method}': undefined method \`upcase' for nil:NilClass (NoMethodError)

def ${method}(k) = {}[k].upcase
                  ^^^^^^^
\tfrom /srv/task.rb:14:in \`<main>'`;
const phpBug = (
  method,
  line,
) => `PHP Fatal error:  Uncaught Error: Call to a member function count() on null in /srv/cron.php:${line}
Stack trace:
#0 /srv/cron.php(10): ${method}('${line}')
#1 {main}
  thrown in /srv/cron.php on line ${line}`;

test.each([
  ["Ruby", rubyBug],
  ["PHP", phpBug],
])("a bug in %s is told by its function", (_, bug) => {
  const [first, moved, other] = [bug("total", 2), bug("total", 9), bug("tax", 2)].map((log) =>
    fingerprint(explain(log)),
  );
  expect([moved === first, other === first]).toEqual([true, false]);
});

test("Ruby's causes follow it, less a socket's own waiting", () => {
  const log = `${filler(3)}/gems/redis.rb:398:in \`connect': Error connecting to Redis on cache.example:6379 (Redis::CannotConnectError)
\tfrom /srv/task.rb:7:in \`<main>'
/usr/lib/ruby/3.1.0/socket.rb:1214:in \`connect': Connection refused - connect(2) for 10.0.0.5:6379 (Errno::ECONNREFUSED)
\tfrom /srv/task.rb:7:in \`<main>'
/usr/lib/ruby/3.1.0/socket.rb:1214:in \`connect': Operation now in progress (IO::EINPROGRESSWaitWritable)
\tfrom /srv/task.rb:7:in \`<main>'`;
  expect(levels(explain(log))).toEqual([
    "Redis::CannotConnectError: Error connecting to Redis on cache.example:6379",
    "Errno::ECONNREFUSED: Connection refused - connect(2) for 10.0.0.5:6379",
    "ConnectionRefused: connection to cache.example:6379 was refused",
  ]);
});

test("PHP prints the cause first", () => {
  const log = `PHP Fatal error:  Uncaught LogicException: the cart is empty in /srv/cart.php:3
Stack trace:
#0 {main}

Next Shop\\CheckoutFailed: cannot check out in /srv/cart.php:5
Stack trace:
#0 {main}
  thrown in /srv/cart.php on line 5`;
  expect(levels(explain(log))).toEqual([
    "Shop\\CheckoutFailed: cannot check out",
    "LogicException: the cart is empty",
  ]);
});

test("an error that starts with the word null is still one", () => {
  expect(why('ERROR:  null value in column "id" violates not-null constraint').message).toContain(
    "null value",
  );
  expect(why("status: ok, error: null").name).toBe("NoCauseFound");
});
