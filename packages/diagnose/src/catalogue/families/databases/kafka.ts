import { rule } from "../../built-in-rule.js";
import { SERVERS } from "./products.js";

const BROKER = { server: SERVERS.kafka, culprit: "{address}" };
const TOPIC =
  /([\w.-]{1,249})=[A-Z_]{10}|[Tt]opics?(?: not available)?:? ['[]?(?!or\b|not\b|is\b|authoriz)([\w.-]{0,248}\w)/;

/** Kafka's faults, as the Java client, librdkafka, Sarama, KafkaJS and kafka-python say them. */
export const kafka = [
  rule("ConnectionFailed", {
    match: [
      /Connection to node -?\d+ (?:\(\S{1,300}\) )?could not be established|Bootstrap broker \S{1,300} \(id: -\d.{0,40} disconnected/,
      /Timeout expired while fetching topic metadata/,
      /Timed out waiting for a node assignment|client has run out of available brokers|NoBrokersAvailable/,
      /\d\/\d{1,3} brokers are down|Local: (?:All broker connections are down|Broker transport failure)/,
    ],
    ...BROKER,
    hint: "Check that the broker runs, that the client can reach bootstrap.servers and the broker's advertised.listeners, and that security.protocol is the listener's.",
  }),
  rule("PasswordRejected", {
    match: [
      /SaslAuthenticationException: Authentication failed|SASL_AUTHENTICATION_FAILED|SASL authentication error: Authentication failed/,
      /failed authentication due to: Authentication failed|due to invalid credentials with SASL mechanism/,
    ],
    ...BROKER,
    hint: "Check the user and the password in sasl.jaas.config or sasl.username, and that sasl.mechanism is the one that the user was made for.",
  }),
  rule("PrivilegeMissing", {
    match: [
      /Not authorized to access (?:topics|group): |(?:TOPIC|GROUP|CLUSTER|TRANSACTIONAL_ID)_AUTHORIZATION_FAILED/,
      /(?:Topic|Group|Cluster|Transactional Id) authorization failed|client is not authorized to access this (?:topic|group)/,
    ],
    names: /([\w.-]{1,249})=TOPIC_AUTH|(?:topics|group):? \[?(?!Topic )([\w.-]{0,248}\w)/,
    hint: "Add an ACL for the client's principal on that topic or group. `kafka-acls.sh --list` shows those that there are.",
  }),
  rule("TopicNotFound", {
    match: [
      /UNKNOWN_TOPIC_OR_PART(?:ITION)?|Unknown topic or partition|UnknownTopicOrPartition(?:Exception|Error)/,
      /This server does not host this topic-partition|topic or partition that does not exist on this broker/,
    ],
    names: TOPIC,
    hint: "Create {name|the topic}, or correct its name: `kafka-topics.sh --list`. A topic that was just made takes a moment to appear.",
  }),
  rule("TopicNotFound", {
    match: /Topic \S{1,249} not present in metadata after/,
    names: TOPIC,
    hint: "Either {name|the topic} does not exist, or no broker could be reached. `kafka-topics.sh --list` with the client's settings shows which.",
  }),
  rule("NoLeader", {
    match: [
      /LEADER_NOT_AVAILABLE|NOT_LEADER_(?:OR_FOLLOWER|FOR_PARTITION)|COORDINATOR_NOT_AVAILABLE/,
      /There is no leader for this topic-partition|is not the leader for that topic-partition|NotLeaderOrFollowerException/,
      /Broker: (?:Leader not available|Not leader for partition)|The (?:group )?coordinator is not available/,
    ],
    names: TOPIC,
    hint: "This passes after an election, or when a new topic is ready. If it lasts, see `kafka-topics.sh --describe --unavailable-partitions` and advertised.listeners.",
  }),
  rule("NotEnoughReplicas", {
    match: [
      /NOT_ENOUGH_REPLICAS(?:_AFTER_APPEND)?|fewer in-sync replicas than required|Not enough in-sync replicas/,
      /is insufficient to satisfy the min\.isr requirement/,
    ],
    names: /partition ([\w.-]{1,249})-\d/,
    hint: "Bring back the brokers that are down or behind: `kafka-topics.sh --describe --under-min-isr-partitions`. min.insync.replicas must not exceed the replication factor.",
  }),
  rule("ServerSettingWrong", {
    match:
      /[Rr]eplication factor: \d+ larger than available brokers|target replication factor of \d+ cannot be reached/,
    culprit: "Kafka replication factor",
    hint: "Start more brokers, or lower the replication factor. With one broker, set offsets.topic.replication.factor=1 too.",
  }),
  rule("RecordTooLarge", {
    match: [
      /RecordTooLargeException|MESSAGE_TOO_LARGE|MSG_SIZE_TOO_LARGE|Broker: Message size too large/,
      /bytes when serialized which is larger than|larger than the max message size the server will accept/,
      /Message was too large, server rejected it/,
    ],
    hint: "Send smaller records, or raise both the producer's max.request.size and the topic's max.message.bytes.",
  }),
  rule("SchemaObjectExists", {
    match: /Topic '[\w.-]{1,249}' already exists|TOPIC_ALREADY_EXISTS/,
    names: /Topic '([\w.-]+)/,
    hint: "Use the topic that exists, or create it with --if-not-exists.",
  }),
  rule("ClientIncompatible", {
    match: /Invalid receive \(size = \d+ larger than/,
    hint: "Most often something speaks TLS or HTTP to a plain listener. Compare the client's security.protocol with the listener's.",
  }),
  rule("ClientIncompatible", {
    match: /Unknown magic byte!/,
    hint: "The record was not written by a Schema Registry serializer. Read it with the deserializer or converter that fits its producer.",
  }),
  rule("ConsumerEvicted", {
    match: [
      /Commit cannot be completed since the group has already rebalanced|consumer poll timeout has expired/,
      /consumer is not part of an active group|Application maximum poll interval \(\d+ms\) exceeded/,
    ],
    names: /groupId=([\w.-]+)/,
    hint: "The consumer left its group, most often for too long a time between polls. Lower max.poll.records, or raise max.poll.interval.ms.",
  }),
  rule("DeliveryTimeout", {
    match: /Expiring \d+ record\(s\) for|Local: Message timed out/,
    names: /record\(s\) for ([\w.-]{1,249})-\d/,
    hint: "The partition's leader did not take the records in time. Check that the client can reach its advertised address, and that it keeps up.",
  }),
  rule("ReplicationLogGone", {
    match:
      /Offsets out of range with no configured reset policy|Broker: Offset out of range|OffsetOutOfRangeException: /,
    hint: "The topic no longer has that offset. Reset the group with `kafka-consumer-groups.sh --reset-offsets`, or set auto.offset.reset.",
  }),
  rule("ClusterIdMismatch", {
    match: /doesn't match stored clusterId|Invalid cluster\.id in|INCONSISTENT_CLUSTER_ID/,
    culprit: "Kafka cluster id",
    hint: "The data is from another cluster, or ZooKeeper lost its own. Point the broker at the right cluster, or give it the id in its meta.properties.",
  }),
  rule("DataDirectoryInUse", {
    match: /A Kafka instance in another process or thread is using this directory/,
    culprit: "Kafka data directory",
    hint: "Another broker is running on this data. Stop it, or give this one its own log.dirs.",
  }),
];
