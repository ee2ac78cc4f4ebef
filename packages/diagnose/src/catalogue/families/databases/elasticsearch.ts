import { rule } from "../../built-in-rule.js";

const culprit = "Elasticsearch";

/** Elasticsearch's and OpenSearch's own faults. */
export const elasticsearch = [
  rule("StorageLimitReached", {
    match:
      /disk usage exceeded flood-stage watermark|index read-only \/ allow delete|flood stage disk watermark \S{1,20} exceeded/,
    culprit,
    hint: "A node's disk is nearly full, so its indices take no writes. Free or add space: `GET _cat/allocation?v`.",
  }),
  rule("StorageLimitReached", {
    match: /but this cluster currently has \[\d+\]\/\[\d+\] maximum (?:normal )?shards open/,
    culprit: "Elasticsearch shards",
    hint: "Delete or shrink old indices, add nodes, or raise cluster.max_shards_per_node.",
  }),
  rule("NoLeader", {
    match:
      /master_not_discovered_exception|MasterNotDiscoveredException|(?:master|cluster-manager) not discovered (?:or elected )?yet/,
    culprit,
    hint: "Most master-eligible nodes must be up and reach each other. Check discovery.seed_hosts and, in a new cluster, cluster.initial_master_nodes.",
  }),
  rule("ServerBusy", {
    match: /es_rejected_execution_exception|EsRejectedExecutionException|\[parent\] Data too large, data for/,
    culprit,
    hint: "A queue or the heap is full. Try again with backoff, send smaller or fewer requests, or add nodes or heap.",
  }),
  rule("TableNotFound", {
    match: /no such index \[/,
    names: /no such index \[([^\]]{1,255})/,
    hint: "Create the index, or correct its name or alias: `GET _cat/indices`.",
  }),
];
