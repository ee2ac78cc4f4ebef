// Each case is put to the real kubectl and to the built package, and the real API server says who asked.
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { dirname, join } from "node:path";
import { kubeconfigFor } from "@failform/test-support/api-server";
import { startCluster } from "@failform/test-support/cluster";
import { binOf, root, scratch } from "@failform/test-support/executables";
import { execa } from "execa";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../src/index.js";
import { makeCertificate } from "./support/certificates.js";
import {
  jwtExpiring,
  startFront,
  startIdentityProvider,
  startProxy,
  startSocksProxy,
} from "./support/fronts.js";

const lab = await startCluster();
afterAll(() => lab.stop());

const pki = dirname(lab.caFile);
const labCa = { certFile: lab.caFile, keyFile: join(pki, "tls.key") };
const rootCa = makeCertificate(pki, "root");
const intermediate = makeCertificate(pki, "intermediate", { issuer: rootCa });
const leaf = makeCertificate(pki, "front", {
  issuer: intermediate,
  names: "IP:127.0.0.1,IP:127.0.0.2,DNS:api.cluster.invalid",
});
const tls = { cert: leaf.cert + intermediate.cert, key: leaf.key };
const [carol, dave] = ["carol", "dave"].map((name) =>
  makeCertificate(pki, name, { issuer: labCa, names: "DNS:x" }),
);

const [admin] = readFileSync(join(pki, "tokens.csv"), "utf8").split(",");
await lab.kubectl(["create", "serviceaccount", "robot"]);
const robot = await lab.kubectl(["create", "token", "robot"]);
const ROBOT = "system:serviceaccount:default:robot";
const { stdout: KUBECTL } = await lab.run(["sh", "-c", "command -v kubectl"]);

const review = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" };
const library = (code) => [
  process.execPath,
  "--input-type=module",
  "-e",
  `const cluster = await (await import("@failform/kubernetes")).connect(); console.log(JSON.stringify(${code}))`,
];
const WHO_AM_I = {
  kubectl: [KUBECTL, "auth", "whoami", "-o", "json"],
  failform: library(`await cluster.create(${JSON.stringify(review)})`),
};
const READ = {
  kubectl: [KUBECTL, "get", "namespace", "default", "-o", "json"],
  failform: library(`await cluster.get({ apiVersion: "v1", kind: "Namespace", name: "default" })`),
};
const CLIENTS = ["kubectl", "failform"];

/** A folder with a kubeconfig, and the environment that leads a client to it. */
function prepare({ server = lab.server, cluster, user = { token: admin }, text, files, env } = {}) {
  cluster ??= { "certificate-authority": lab.caFile };
  const folder = scratch({ config: text ?? kubeconfigFor(server, { cluster, user }), ...files });
  const own = { KUBECONFIG: join(folder, "config"), HOME: folder, NODE_EXTRA_CA_CERTS: undefined };
  const read = (file) => readFileSync(join(folder, file), "utf8");
  return { folder, read, env: { ...own, ...env?.(folder) } };
}

function start([program, ...args], { env }, options = { stdin: "ignore" }) {
  return execa(program, args, { env, cwd: root, reject: false, timeout: 60_000, ...options });
}

async function answerOf(command, place) {
  const { stdout, stderr, failed } = await start(command, place);
  return failed ? { refused: stderr } : JSON.parse(stdout);
}

async function whoAmI(client, place) {
  const answer = await answerOf(WHO_AM_I[client], place);
  return answer.status?.userInfo ?? answer;
}

/** Both clients are the same user, each in a setting of its own. */
async function expectBothAre(expected, setting) {
  const kubectl = await whoAmI("kubectl", prepare(await setting()));
  expect(kubectl).toMatchObject(typeof expected === "string" ? { username: expected } : expected);
  expect(await whoAmI("failform", prepare(await setting()))).toEqual(kubectl);
}

async function expectBothRefuse(words, setting) {
  expect(await whoAmI("kubectl", prepare(await setting()))).toHaveProperty("refused");
  expect((await whoAmI("failform", prepare(await setting()))).refused).toMatch(words);
}

const behindFront = async (cluster, more, options) => ({
  server: await startFront(lab.server, { tls, ...options }),
  cluster,
  ...more,
});
function signInAsRobot({ headersDistinct }) {
  headersDistinct.authorization = [`Bearer ${robot}`];
}
const byRoot = { "certificate-authority": rootCa.certFile };
const certificateOf = ({ certFile, keyFile }) => ({ "client-certificate": certFile, "client-key": keyFile });

const V1 = "client.authentication.k8s.io/v1";
const printing = (status) =>
  `printf %s '${JSON.stringify({ apiVersion: V1, kind: "ExecCredential", status })}'`;
const plugin = (script, { exec, user, ...more } = {}) => ({
  user: { exec: { apiVersion: V1, command: "./login.sh", interactiveMode: "IfAvailable", ...exec }, ...user },
  files: { "login.sh": `#!/bin/sh\ncd "$HOME"; echo "$KUBERNETES_EXEC_INFO" >>runs\n${script}` },
  ...more,
});
const runsIn = (place) => place.read("runs").trim().split(/\n+/).map(JSON.parse);

describe("trust", () => {
  const damaged = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
  test.for([
    ["the root", rootCa.cert],
    ["an intermediate", intermediate.cert],
    ["the server's own certificate", leaf.cert],
    ["comments, CRLF and a damaged certificate", `# ours\n${damaged}${rootCa.cert}`.replaceAll("\n", "\r\n")],
  ])("a CA file may hold %s", ([, pem]) =>
    expectBothAre("admin", () => behindFront({ "certificate-authority": "ca" }, { files: { ca: pem } })),
  );

  test.for([
    ["SSL_CERT_FILE", (folder) => join(folder, "store/ours.pem")],
    ["SSL_CERT_DIR", (folder) => `/nonesuch:${join(folder, "store")}`],
  ])("with no CA, the store is the one that %s names", ([name, value]) => {
    const more = { files: { "store/ours.pem": rootCa.cert }, env: (folder) => ({ [name]: value(folder) }) };
    return expectBothAre("admin", () => behindFront({}, more));
  });

  test.for(CLIENTS)("with no CA, %s trusts the store in /etc/ssl/certs", async (client) => {
    const env = () => ({ SSL_CERT_FILE: undefined, SSL_CERT_DIR: undefined });
    const place = prepare(
      await behindFront({}, { env, files: { "certs/ca-certificates.crt": rootCa.cert } }),
    );
    const script = 'mount --bind "$HOME/certs" /etc/ssl/certs; exec "$@"';
    const answer = await answerOf(
      ["unshare", "--mount", "sh", "-ec", script, "sh", ...WHO_AM_I[client]],
      place,
    );
    expect(answer).toMatchObject({ status: { userInfo: { username: "admin" } } });
  });

  test("a server that no store vouches for is refused, and a named CA replaces the store", async () => {
    await expectBothRefuse(/ClusterUnreachable/, () => behindFront({}));
    const env = () => ({ SSL_CERT_FILE: rootCa.certFile });
    await expectBothRefuse(/ClusterUnreachable/, () =>
      behindFront({ "certificate-authority": lab.caFile }, { env }),
    );
  });

  test.for(["api.cluster.invalid", "127.0.0.2"])("tls-server-name may be %s", (name) =>
    expectBothAre("admin", () =>
      behindFront({ ...byRoot, "tls-server-name": name }, {}, { host: "127.0.0.3" }),
    ),
  );

  test("a certificate for another name is refused", async () => {
    await expectBothRefuse(/altnames/, () => behindFront(byRoot, {}, { host: "127.0.0.3" }));
    await expectBothRefuse(/altnames/, () => behindFront({ ...byRoot, "tls-server-name": "127.0.0.9" }));
  });
});

describe("the kubeconfig's user", () => {
  test.for([
    ["a token file comes before a token", ROBOT, { token: admin, tokenFile: "robot" }],
    ["a token stands in for a missing file", "admin", { token: admin, tokenFile: "nonesuch" }],
    ["a token stands in for an empty file", "admin", { token: admin, tokenFile: "empty" }],
    ["a key with no certificate is ignored", "admin", { token: admin, "client-key": "nonesuch" }],
    ["a certificate may come with a token", "carol", { token: admin, ...certificateOf(carol) }],
    ["nulls and empty values are absent", "admin", { token: admin, exec: null, as: "", "as-groups": null }],
  ])("%s", ([, name, user]) =>
    expectBothAre(name, () => ({ user, files: { robot: `${robot}\n`, empty: "" } })),
  );

  test("impersonation has its groups, uid and extras, in any alphabet", () => {
    const extra = { "Acme.com/pro%ject (é)": ["x", "ü"], scopes: ["view"], none: [] };
    const user = {
      token: admin,
      as: "zoë 李",
      "as-uid": "7",
      "as-groups": ["a,b", "é"],
      "as-user-extra": extra,
    };
    const expected = {
      username: "zoë 李",
      uid: "7",
      groups: ["a,b", "é", "system:authenticated"],
      extra: { "acme.com/pro%ject (é)": ["x", "ü"], scopes: ["view"] },
    };
    return expectBothAre(expected, () => ({ user }));
  });

  test("groups with nobody to impersonate are refused", () =>
    expectBothRefuse(/user\.as is missing/, () => ({ user: { token: admin, "as-groups": ["viewers"] } })));

  test.for([
    ["a user with no password", "ann:", (server) => ({ server, user: { username: "ann" } })],
    [
      "a login in the server's URL",
      "ann:p@ss",
      (server) => ({ server: server.replace("//", "//ann:p%40ss@") }),
    ],
  ])("%s is sent as Basic", ([, login, settings]) => {
    const intercept = (incoming) =>
      incoming.headers.authorization === `Basic ${btoa(login)}` && signInAsRobot(incoming);
    return expectBothAre(ROBOT, async () => ({
      cluster: byRoot,
      ...settings(await startFront(lab.server, { tls, intercept })),
    }));
  });

  test("a certificate that is rotated on disk is used, once its key has followed", async () => {
    const user = { "client-certificate": "cert", "client-key": "key" };
    const { folder, env } = prepare({ user, files: { cert: carol.cert, key: carol.key } });
    const cluster = await connect({ kubeconfig: env.KUBECONFIG });
    const names = [];
    for (const [file, content] of [
      ["cert", carol.cert],
      ["cert", dave.cert],
      ["key", dave.key],
    ]) {
      writeFileSync(join(folder, file), content);
      names.push((await cluster.create(review)).status.userInfo.username);
    }
    expect(names).toEqual(["carol", "carol", "dave"]);
  });
});

describe("the kubeconfig", () => {
  const yaml = (cluster, end = "") => `current-context: old
contexts: [{name: a, context: {cluster: a, user: a}}]
users: [{name: a, user: {token: "${admin}"}}]
clusters: [{name: a, cluster: {${cluster}}}]
current-context: a
${end}`;

  test("may repeat a key, say yes, and have a second document", () =>
    expectBothAre("admin", () => ({
      text: yaml(`server: "${lab.server}", insecure-skip-tls-verify: yes`, "---\ncurrent-context: b\n"),
    })));

  test("may name a plain front by host and port, with a user that it does not define", () =>
    expectBothAre(ROBOT, async () => {
      const { host } = new URL(await startFront(lab.server, { intercept: signInAsRobot }));
      return { text: yaml(`server: "${host}"`).replace("user: a}", "user: nobody}") };
    }));

  test.for([
    ["is missing", (folder) => ({ KUBECONFIG: join(folder, "nonesuch") }), "shop"],
    ["is empty", (folder) => ({ KUBECONFIG: join(folder, "empty") }), "shop"],
    ["names no namespace", () => ({}), "shop"],
    ["is absent, and POD_NAMESPACE is set", () => ({ KUBECONFIG: "", POD_NAMESPACE: "till" }), "till"],
  ])("gives way to the pod's account where it %s", async ([, env, namespace]) => {
    const { hostname, port } = new URL(lab.server);
    const place = prepare({
      user: { token: robot },
      files: {
        empty: "",
        "pod/token": robot,
        "pod/namespace": "shop",
        "pod/ca.crt": readFileSync(lab.caFile),
      },
      env: (folder) => ({ KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port, ...env(folder) }),
    });
    const script = `mount -t tmpfs tmpfs /var/run; mkdir -p /var/run/secrets/kubernetes.io
      cp -r "$HOME/pod" /var/run/secrets/kubernetes.io/serviceaccount; exec "$@"`;
    for (const command of [
      [KUBECTL, "get", "pod", "web"],
      [process.execPath, binOf("failform"), "kube", "wait", "pod/web"],
    ]) {
      const { stderr } = await start(["unshare", "--mount", "sh", "-ec", script, "sh", ...command], place);
      expect(stderr.replace(/\s+/g, " ")).toMatch(new RegExp(`"${ROBOT}" cannot get .* "${namespace}"`));
    }
  });
});

describe("a credential plugin", () => {
  const asRobot = printing({ token: robot });

  test.for([
    [
      "may give a certificate",
      "carol",
      plugin(printing({ clientCertificateData: carol.cert, clientKeyData: carol.key })),
    ],
    [
      "may print YAML",
      ROBOT,
      plugin(`printf 'apiVersion: ${V1}\nkind: ExecCredential\nstatus:\n  token: ${robot}\n'`),
    ],
    ["is not run beside a token", "admin", plugin("exit 1", { user: { token: admin } })],
    ["is not run beside a certificate", "carol", plugin("exit 1", { user: certificateOf(carol) })],
    ["gets no input off a terminal", ROBOT, plugin(`cat; ${asRobot}`)],
    [
      "is found on our PATH, and gets its own, with its arguments",
      ROBOT,
      plugin(`[ "$PATH/$1/$#" = "/nonesuch/a b/2" ] && ${asRobot}`, {
        exec: { command: "login.sh", args: ["a b", ""], env: [{ name: "PATH", value: "/nonesuch" }] },
        env: (folder) => ({ PATH: `${folder}:${process.env.PATH}` }),
      }),
    ],
  ])("%s", ([, name, setting]) => expectBothAre(name, () => setting));

  test.for([true, false])(
    "with provideClusterInfo %s, is told what kubectl tells it",
    async (provideClusterInfo) => {
      const cluster = {
        "certificate-authority": lab.caFile,
        "tls-server-name": "localhost",
        "proxy-url": await startProxy(),
        "disable-compression": true,
        extensions: [
          { name: "other", extension: { a: 1 } },
          { name: "client.authentication.k8s.io/exec", extension: { audience: "shop", ports: [1] } },
        ],
      };
      const places = CLIENTS.map(() => prepare(plugin(asRobot, { cluster, exec: { provideClusterInfo } })));
      await Promise.all(CLIENTS.map((client, index) => whoAmI(client, places[index])));
      const [theirs, ours] = places.map(runsIn);
      expect(ours).toEqual(theirs);
      expect(ours[0].spec.cluster?.config.audience).toBe(provideClusterInfo ? "shop" : undefined);
    },
  );

  const survey = {
    kubectl: [KUBECTL, "get", "pods,deployments,jobs"],
    failform: [process.execPath, binOf("failform"), "kube", "why"],
  };

  test.for(CLIENTS)("runs once for all of %s's requests, though its token has no expiry", async (client) => {
    const place = prepare(plugin(printing({ token: admin })));
    expect(await start(survey[client], place)).toMatchObject({ exitCode: 0 });
    expect(runsIn(place)).toHaveLength(1);
  });

  test.for(CLIENTS)("is run again by %s after a 401", async (client) => {
    const stale = printing({ token: "revoked", expirationTimestamp: "2999-01-01T00:00:00Z" });
    const place = prepare(
      plugin(`if [ -e seen ]; then ${printing({ token: admin })}; else : >seen; ${stale}; fi`),
    );
    expect(await start(survey[client], place)).toMatchObject({ exitCode: 0 });
    expect(runsIn(place)).toHaveLength(2);
  });

  test.for(CLIENTS)("prompts on %s's terminal", async (client) => {
    const prompting = `[ -t 0 ] && [ -t 2 ] && printf 'Code: ' >&2 && read code && [ "$code" = 1234 ] && ${asRobot}`;
    const place = prepare(plugin(prompting, { exec: { interactiveMode: "Always" } }));
    // The person takes longer than our call's timeout.
    const slow = library(`await cluster.create(${JSON.stringify(review)}, { timeoutMs: 1500 })`);
    const command = (client === "kubectl" ? WHO_AM_I.kubectl : slow).map((word) => `'${word}'`).join(" ");
    const terminal = start(["script", "-qec", command, "/dev/null"], place, { stdin: "pipe" });
    terminal.stdout.on("data", (text) => {
      if (String(text).includes("Code:"))
        setTimeout(() => terminal.stdin.write("1234\n"), client === "kubectl" ? 0 : 1600);
    });
    expect(await terminal).toMatchObject({ exitCode: 0, stdout: expect.stringContaining(ROBOT) });
    expect(runsIn(place)).toMatchObject([{ spec: { interactive: true } }]);
  });

  test("that must prompt is refused off a terminal", () =>
    expectBothRefuse(/needs a terminal/, () => plugin(asRobot, { exec: { interactiveMode: "Always" } })));

  test.for(CLIENTS)("shows its login address through %s, off a terminal too", async (client) => {
    const place = prepare(
      plugin(`echo 'open the login page' >&2; while [ -e runs ]; do sleep 0.1; done; ${asRobot}`),
    );
    const running = start(WHO_AM_I[client], place);
    expect(String(await Promise.race([once(running.stderr, "data"), running]))).toBe("open the login page\n");
    rmSync(join(place.folder, "runs"));
    expect((await running).stdout).toContain(ROBOT);
  });
});

describe("the OIDC provider", () => {
  async function withProvider(options, config) {
    const provider = await startIdentityProvider({ tls, idToken: () => robot, ...options });
    const settings = {
      "idp-issuer-url": provider.url,
      "idp-certificate-authority": intermediate.certFile,
      "client-id": "cli",
      "client-secret": options.secret,
      "id-token": jwtExpiring(-60),
      "refresh-token": "refresh-0",
      ...config,
    };
    return { provider, user: { "auth-provider": { name: "oidc", config: settings } } };
  }

  test.for([
    ["a secret in the header", { secret: "s3:cr&t" }],
    ["a secret in the form", { secret: "s3:cr&t", takes: "form" }],
    ["no secret, and no ID token yet", { takes: "form" }, { "id-token": undefined }],
    [
      "its CA as data",
      {},
      { "idp-certificate-authority": undefined, "idp-certificate-authority-data": btoa(rootCa.cert) },
    ],
  ])("refreshes with %s", ([, options, config]) => expectBothAre(ROBOT, () => withProvider(options, config)));

  test.for([CLIENTS, CLIENTS.toReversed()])("tokens that %s refreshed serve %s", async ([first, second]) => {
    // Each ID token is about to expire as a client sees it, so the second needs the first's refresh token.
    const { provider, user } = await withProvider({ idToken: () => jwtExpiring(5) });
    const place = prepare(await behindFront(byRoot, { user }, { intercept: signInAsRobot }));
    for (const client of [first, second])
      expect(await whoAmI(client, place)).toMatchObject({ username: ROBOT });
    expect(provider.refreshes).toBe(2);
  });

  test("saves to a kubeconfig that is mounted as a single file", async () => {
    const place = prepare(await withProvider({}));
    const script = 'mount --bind "$KUBECONFIG" "$KUBECONFIG"; exec "$@"';
    await start(["unshare", "--mount", "sh", "-ec", script, "sh", ...WHO_AM_I.failform], place);
    expect(place.read("config")).toContain("refresh-1");
  });

  test("says why a refresh was refused", () =>
    expectBothRefuse(/invalid_grant/, () => withProvider({}, { "refresh-token": "refresh-9" })));
});

describe("on the way to the server", () => {
  /** A front that mishandles the first two requests after discovery. */
  function failingTwice(fail) {
    let seen = 0;
    const intercept = ({ url }, response) =>
      /selfsubjectreviews|namespaces/.test(url) && ++seen <= 2 && fail(response);
    return behindFront(byRoot, {}, { intercept });
  }

  test.for([429, 503])("a %i with Retry-After is waited out, for a write too", (status) =>
    expectBothAre("admin", () =>
      failingTwice((response) => response.writeHead(status, { "retry-after": 0 }).end()),
    ),
  );

  test.for(CLIENTS)("%s reads again when the connection breaks", async (client) => {
    const place = prepare(await failingTwice((response) => response.destroy()));
    expect(await answerOf(READ[client], place)).toMatchObject({ kind: "Namespace" });
  });

  test("a write whose connection broke is not sent again", () =>
    expectBothRefuse(/ClusterUnreachable/, () => failingTwice((response) => response.destroy())));

  test.for(["127.0.0.1", "127.0.0.2"])("a redirect to %s is followed", (host) =>
    expectBothAre("admin", async () => {
      const leader = await startFront(lab.server, { tls, host });
      const intercept = ({ url }, response) => response.writeHead(307, { location: leader + url }).end();
      return behindFront(byRoot, {}, { intercept });
    }),
  );

  test.for([
    [
      "an HTTP proxy with a password",
      async () => (await startProxy({ login: "a:b@" })).replace("//", "//a:b%40@"),
    ],
    ["a proxy whose address the server's certificate lacks", () => startProxy({ host: "127.0.0.3" })],
    ["an HTTPS proxy under the cluster's CA", () => startProxy({ tls })],
    ["a SOCKS5 proxy", startSocksProxy],
  ])("proxy-url may be %s", ([, proxy]) =>
    expectBothAre("admin", async () => behindFront({ ...byRoot, "proxy-url": await proxy() })),
  );

  test("a SOCKS5 proxy resolves the server's name", () =>
    expectBothAre("admin", async () => {
      const { server, cluster } = await behindFront({ ...byRoot, "proxy-url": await startSocksProxy() });
      return { server: server.replace("127.0.0.1", "api.cluster.invalid"), cluster };
    }));

  test("a proxy's refusal is not taken for the server's", () =>
    expectBothRefuse(/the proxy at \S+ answered 403/, async () =>
      behindFront({ ...byRoot, "proxy-url": await startProxy({ login: "a:b" }) }),
    ));
});

test("both wait out the API server's own throttling", async () => {
  const apiVersion = "flowcontrol.apiserver.k8s.io/v1";
  const metadata = { name: "throttled" };
  const limited = {
    nominalConcurrencyShares: 1,
    borrowingLimitPercent: 0,
    limitResponse: { type: "Reject" },
  };
  const rule = {
    subjects: [{ kind: "User", user: { name: ROBOT } }],
    resourceRules: [{ verbs: ["*"], apiGroups: ["*"], resources: ["*"], clusterScope: true }],
  };
  await lab.apply(
    { apiVersion, kind: "PriorityLevelConfiguration", metadata, spec: { type: "Limited", limited } },
    {
      apiVersion,
      kind: "FlowSchema",
      metadata,
      spec: { priorityLevelConfiguration: metadata, rules: [rule] },
    },
  );

  // Requests whose bodies never come hold the level's few seats.
  const held = [];
  const release = () => held.splice(0).map((holder) => holder.destroy());
  onTestFinished(release);
  const url = `${lab.server}/apis/${review.apiVersion}/selfsubjectreviews`;
  const headers = { authorization: `Bearer ${robot}`, "content-type": "application/json" };
  const post = () =>
    request(url, { method: "POST", headers, ca: readFileSync(lab.caFile) }).on("error", () => {});
  await vi.waitUntil(
    async () => {
      held.push(post());
      held.at(-1).write("{");
      const [answer] = await once(post().end(JSON.stringify(review)), "response");
      return answer.resume().statusCode === 429;
    },
    { timeout: 30_000, interval: 200 },
  );

  const throttled = new Set();
  const onAnswer = (client) => (answer) =>
    answer.statusCode === 429 && throttled.add(client).size === 2 && release();
  const answers = CLIENTS.map(async (client) =>
    whoAmI(
      client,
      prepare(await behindFront(byRoot, { user: { token: robot } }, { onAnswer: onAnswer(client) })),
    ),
  );
  expect(await Promise.all(answers)).toMatchObject([{ username: ROBOT }, { username: ROBOT }]);
  expect(throttled.size).toBe(2);
});
