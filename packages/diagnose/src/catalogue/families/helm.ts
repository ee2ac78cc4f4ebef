import { rule } from "../built-in-rule.js";

/** Helm 3 and 4. What the cluster refuses of a release is the Kubernetes API's. */
export const helm = [
  rule("HelmOperationInProgress", {
    match: /another operation \(install\/upgrade\/rollback\) is in progress/,
    hint: "Wait if another deploy is running. If one was interrupted, `helm history` shows it as pending: `helm rollback` to the last good revision.",
  }),
  rule("HelmReleaseExists", {
    match: /cannot re-?use a name that is still in use/,
    hint: "Use `helm upgrade --install`, or uninstall the release first. `helm list --all` also shows those that failed.",
  }),
  rule("HelmReleaseNotDeployed", {
    match: /has no deployed releases/,
    names: /"([^"\\]+)\\?" has no deployed/,
    hint: "No revision of this release succeeded, or it is not in this namespace. See `helm history`; uninstall a failed one, and use --install.",
  }),
  rule("HelmReleaseNotFound", {
    match: /(?<=^|: )release: not found/,
    isOftenIncidental: true,
    hint: "A release belongs to one namespace. Find it with `helm list --all-namespaces`.",
  }),
  rule("HelmOwnershipConflict", {
    match: [
      /cannot be imported into the current release|invalid ownership metadata/,
      /rendered manifests contain a (?:new )?resource that already exists(?!.{0,80}could not get information)/,
    ],
    hint: "The object exists, and is not this release's. Delete or rename it, or adopt it with --take-ownership if nothing else manages it.",
  }),
  rule("HelmValuesInvalid", {
    match: /values don't meet the specifications of the schema/,
    hint: "Correct the values that Helm lists. The chart's values.schema.json says what it takes.",
  }),
  rule("HelmValuesInvalid", {
    match: /execution error at \(\S+\): /,
    hint: "The chart itself refuses these values. Set what its message asks for, with --set or a values file.",
  }),
  rule("TemplateValueMissing", {
    match: /nil pointer evaluating (?:interface|\*?\w+\.\w+)/,
    hint: "The template reads a field of a value that is not set. Set its parent in the values, or guard it with `with` or `default`.",
  }),
  rule("TemplateInvalid", {
    match: [
      /parse error (?:at|in) \(?\S+\/templates\/|no template \\?"[^"]+" associated with template/,
      /can't evaluate field \w+ in type|wrong type for value; expected|(?<=\d\)?: )function \\?"\w+\\?" not defined/,
    ],
    hint: "Correct the template at the place that the message names, or the value that it reads there. Inside `range` and `with`, the root is `$`.",
  }),
  rule("HelmOutputInvalid", {
    match: /YAML parse error on \S+: /,
    names: /parse error on (\S+): /,
    hint: "The line number is of the rendered text, which `helm template --debug` prints. Look for a wrong `indent`, or a value that needs `quote`.",
  }),
  rule("HelmChartNotFound", {
    match: [
      /chart \\?"[^"]+" (?:version \S+ |matching \S* )?not found in|chart not found in repo/,
      /no chart (?:version|name) found|can't get a valid version for/,
    ],
    hint: "Run `helm repo update`, and check the name and version with `helm search repo --versions`.",
  }),
  rule("HelmRepositoryUnknown", {
    match:
      /(?<=^|(?:Error|FAILED): )repo \S+ not found|no repository definition for|no cached repo(?:sitory for \S+)? found/,
    hint: "Add the repository with `helm repo add`, and run `helm repo update`. A chart in a folder needs a path that exists, such as ./chart.",
  }),
  rule("HelmRepositoryInvalid", {
    match:
      /is not a valid chart repository or cannot be reached: .{0,400}(?:404 Not Found|error converting YAML|error unmarshaling)/,
    names: /looks like \\?"([^"\\]+)/,
    hint: "That URL serves no index.yaml. The repository may have moved; one that is oci:// is not added, but named in the command.",
  }),
  rule("HelmDependenciesMissing", {
    match: /found in Chart\.yaml, but missing in charts|\(Chart\.lock\) is out of sync/,
    hint: "Run `helm dependency update` in the chart's folder.",
  }),
  rule("HelmKubeVersionMismatch", {
    match: /chart requires kubeVersion: /,
    hint: "Use a version of the chart that supports this cluster. For `helm template`, give --kube-version.",
  }),
];
