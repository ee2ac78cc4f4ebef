import { pattern } from "../../patterns.js";
import { rule } from "../built-in-rule.js";

const FIELD_ERROR =
  /Invalid value|Required value|Unsupported value|Duplicate value|Forbidden|Not found|Too long/;
const OBJECT = /(?<![\w.])([\w.]+) \\*"([^"\\]+)\\*"/;
// Where a client with no kubeconfig looks for a cluster.
const DEFAULT_SERVER = /http:\/\/localhost(?::8080)?/;
const API_PATH = /(?:api|version|openapi\/v\d)\?timeout=|api\/v1\/namespaces|apis\/[\w.]+\/v\d/;

/** What the Kubernetes API refuses, and what keeps kubectl, Helm and other clients from asking it. */
export const kubernetesApi = [
  rule("KubeconfigMissing", {
    match: {
      kubectl: /connection to the server localhost:8080 was refused/,
      client: pattern`${DEFAULT_SERVER}/${API_PATH}.{0,400}(?:connection|actively) refused`,
      helm: /cluster unreachable: Get \\?"?http:\/\/localhost:8080\/version.{0,200}refused/,
      none: /no configuration has been provided|current-context (?:is not|must be) set/,
      incomplete:
        /Missing or incomplete configuration info|Invalid kube-config file\. No configuration found/,
    },
    hint: "The client found no kubeconfig or no current context, and localhost is only its default. Set KUBECONFIG for the user that runs it.",
  }),
  rule("KubeContextNotFound", {
    match:
      /context was not found for specified context|no context exists with the name|(?<=^|: )context \\?"[^"]+" does not exist/,
    unless: /docker/i,
    names: /(?:specified context:|with the name:|\bcontext(?= \\?")) \\?"?([^\s"\\,\]]+)/,
    hint: "`kubectl config get-contexts` lists the contexts. Check the name, and which file KUBECONFIG names.",
  }),
  rule("CredentialPluginUnusable", {
    match:
      /exec: executable \S+ not found|exec plugin: invalid apiVersion|The (?:gcp|azure) auth plugin has been removed/,
    hint: "The kubeconfig gets its token from a plugin that is absent or too old. Install or update it, and write the kubeconfig again.",
  }),
  rule("ApiServiceUnavailable", {
    match: [
      /(?:complete list of server APIs:|couldn't get resource list for) \S+: (?:the server is currently|stale|received empty)/,
      /Metrics API not available|unable to handle the request \(get \w+\.metrics\.k8s\.io/,
    ],
    names: /(?:server APIs:|resource list for) (\S+):/,
    isOftenIncidental: true,
    hint: "An add-on API, such as metrics-server, is absent or does not answer. `kubectl get apiservices` shows which: mend it, or delete a leftover.",
  }),
  rule("ApiServerUnavailable", {
    match: [
      /etcdserver: (?:request timed out|leader changed|no leader|too many requests)/,
      /\(ServiceUnavailable\): the server is currently unable to handle the request/,
      /the server was unable to return a response in the time allotted/,
    ],
    hint: "The control plane is overloaded or restarting. Try again; if it lasts, look at the API server and at etcd's disks.",
  }),
  rule("EtcdFull", {
    match: /mvcc: database space exceeded/,
    hint: "etcd is at its quota, and takes no writes. Compact and defragment it, then run `etcdctl alarm disarm`.",
  }),
  rule("KubeObjectConflict", {
    match: /the object has been modified; please apply your changes/,
    isOftenIncidental: true,
    hint: "Something else changed the object first. Read it again and retry, and leave resourceVersion out of a manifest.",
  }),
  rule("FieldManagerConflict", {
    match: /Apply failed with \d+ conflicts?/,
    hint: "Another manager owns these fields. Leave them out of the manifest, or take them over with --force-conflicts.",
  }),
  rule("NamespaceTerminating", {
    match: /unable to create new content in namespace \S+ because it is being terminated/,
    names: /in namespace (\S+) because/,
    hint: "Wait until the namespace is gone, and create it again. If it stays, its conditions name the finalizers that hold it.",
  }),
  rule("NamespaceNotFound", {
    match: /namespaces \\*"[^"]+" not found/,
    names: /namespaces \\*"([^"\\]+)/,
    hint: "Create the namespace first (Helm has --create-namespace), or check that this is the right cluster.",
  }),
  rule("KindNotServed", {
    match:
      /no matches for kind \\*"\w+\\*"|the server doesn't have a resource type|ensure CRDs are installed first/,
    names: /for kind \\*"(\w+)\\*" in (?:version|group) \\*"([^"\\]+)|resource type \\*"([^"\\]+)/,
    hint: "Install the kind's CRD first, or use an apiVersion that this cluster still serves: see `kubectl api-resources`.",
  }),
  rule("ServiceAddressTaken", {
    match: /provided (?:port|IP) is already allocated/,
    hint: "Another Service has that node port or cluster IP: find it with `kubectl get services -A`. Leave the field out to get a free one.",
  }),
  rule("KubeObjectTooLarge", {
    match: /metadata\.annotations: Too long/,
    hint: "`kubectl apply` keeps a copy of the object in an annotation, and this one does not fit. Use `kubectl apply --server-side`.",
  }),
  rule("KubeObjectTooLarge", {
    match: [
      /Too long: (?:must have at most|may not be more than) 1048576/,
      /etcdserver: request is too large|Request entity too large: limit is \d+/,
    ],
    hint: "An object holds about 1 MiB at most. Move large files out of it; for a Helm release, list them in .helmignore.",
  }),
  rule("FieldImmutable", {
    match: [
      /field is immutable|(?:spec|Value) is immutable|may not change once set|cannot change roleRef/,
      /updates to statefulset spec for fields other than|pod updates may not change fields other than/,
      /Forbidden: updates to (?:parameters|provisioner|reclaimPolicy) are forbidden/,
    ],
    // Compilers say so of a program's own fields.
    unless: /^(?!.*(?:Invalid value|Forbidden|is invalid|\bspec\b)).*(?:assign|\.\w{1,5}:\d+:\d)/,
    hint: "The field cannot change once the object exists. Put its old value back, or delete the object and create it again.",
  }),
  rule("ManifestInvalid", {
    match: {
      server: /strict decoding error: |cannot be handled as an? \w+: |field not declared in schema/,
      client: /error validating data: (?!failed to download|the server)|ValidationError\([\w.[\]]+\): /,
      noKind: /Object 'Kind' is missing/,
    },
    hint: "A field is unknown, misplaced or of the wrong type. Check its spelling, indentation and quotes against `kubectl explain`.",
  }),
  rule("KubeObjectInvalid", {
    match: pattern`(?:is invalid: \[?\S{1,300}|(?<=^|\* )(?:spec|metadata)\.\S{1,300}): ${FIELD_ERROR}`,
    hint: "The API server refused the object. Correct the field that the message names; `kubectl apply --dry-run=server` checks it.",
  }),
  rule("KubeObjectNotFound", {
    match: /\(NotFound\): (?:.{0,300}: )?[\w.]+ \\*"[^"]+" not found/,
    names: pattern`${OBJECT} not found`,
    isOftenIncidental: true,
    hint: "Check the name, the namespace (-n) and the context, and that whatever creates the object has run.",
  }),
  rule("KubeObjectExists", {
    match: /\(AlreadyExists\): (?:.{0,300}: )?[\w.]+ \\*"[^"]+" already exists/,
    unless: /object is being deleted/,
    names: pattern`${OBJECT} already exists`,
    isOftenIncidental: true,
    hint: "Use `kubectl apply`, which also updates, or delete the object first.",
  }),
];
