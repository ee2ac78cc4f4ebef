import type { Migration } from "@failform/database";

// Without positions it is a fraction of the size. It then only says which entries are worth reading.
const FTS5 = [
  `create virtual table inbox_search_trigrams using fts5 (
    words, content = inbox_search_entries, content_rowid = id, detail = none, columnsize = 0,
    tokenize = 'trigram case_sensitive 1'
  )`,
  `create trigger inbox_search_added after insert on inbox_search_entries begin
    insert into inbox_search_trigrams (rowid, words) values (new.id, new.words);
  end`,
  `create trigger inbox_search_removed after delete on inbox_search_entries begin
    insert into inbox_search_trigrams (inbox_search_trigrams, rowid, words) values ('delete', old.id, old.words);
  end`,
];

// Every search reads the pending list, and senders wait while it is merged, so it is kept short.
const PG_TRGM = [
  `do $$ begin
    create extension if not exists pg_trgm;
    execute format(
      'create index inbox_search_trigrams on inbox_search_entries using gin (words %s.gin_trgm_ops)
        with (gin_pending_list_limit = 512)',
      (select extnamespace::regnamespace from pg_extension where extname = 'pg_trgm')
    );
  exception when others then
    raise warning 'the inbox will search without pg_trgm: %', sqlerrm;
  end $$`,
];

/** No report is read here: see search/indexer.ts. A released migration never changes. */
export const searchMigration: Migration = (dialect) => {
  const entry = `fingerprint text not null, since bigint not null, until bigint not null,
    last_seq bigint not null`;
  return [
    `create table inbox_search_entries (
      ${dialect === "sqlite" ? "id integer primary key," : ""} ${entry}, words text not null
    )`,
    "create index inbox_search_entries_expiry on inbox_search_entries (last_seq)",
    ...(dialect === "sqlite" ? FTS5 : PG_TRGM),
    `create table inbox_search_common (
      ${entry}, source text not null, environment text not null, phase text not null, fault text not null,
      shrunk_seq bigint not null, words text not null,
      primary key (fingerprint, source, environment, phase, fault)
    )`,
    "create index inbox_search_common_expiry on inbox_search_common (last_seq)",
    `create table inbox_search_progress (
      indexed bigint not null, outdated bigint not null, restarts bigint not null
    )`,
    "insert into inbox_search_progress select 0, coalesce(max(seq), 0), 0 from inbox_reports",
  ];
};
