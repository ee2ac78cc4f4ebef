// An inbox in a process of its own, for tests that kill it. Its arguments are a database and the time.
import { inbox } from "@failform/inbox";
import Fastify from "fastify";

const [database, now] = process.argv.slice(2);
Date.now = () => Date.parse(now);
await Fastify({ pluginTimeout: 0 }).register(inbox, { database }).listen({ host: "127.0.0.1", port: 0 });
