// Preloaded into the daemon. At its Nth change to a folder, kills it or fails that change.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

const [how, at] = process.env.SABOTAGE.split(":");
let count = 0;
for (const name of ["renameSync", "unlinkSync", "rmdirSync"]) {
  const real = fs[name];
  fs[name] = (...args) => {
    count++;
    if (how === "kill" && count === Number(at)) process.kill(process.pid, "SIGKILL");
    if (count === Number(at) || (how === "fail-from" && count > Number(at))) {
      throw Object.assign(new Error(`EIO: i/o error in change ${count}`), { code: "EIO" });
    }
    return real(...args);
  };
}
syncBuiltinESMExports();
