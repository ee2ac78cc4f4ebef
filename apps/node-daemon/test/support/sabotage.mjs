// At the daemon's Nth change to a folder, kills it or fails that change. Preloaded, it does as $SABOTAGE says.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

if (process.env.SABOTAGE) sabotageChanges(process.env.SABOTAGE);

/** The result puts `fs` back as it was. */
export function sabotageChanges(order) {
  const [how, at] = order.split(":");
  const { renameSync, unlinkSync, rmdirSync } = fs;
  const originals = { renameSync, unlinkSync, rmdirSync };
  let count = 0;
  for (const [name, real] of Object.entries(originals)) {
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
  return () => {
    Object.assign(fs, originals);
    syncBuiltinESMExports();
  };
}
