source>   CREATE DOMAIN positive AS int DEFAULT 7 CHECK (VALUE > 0);
          CREATE SEQUENCE tickets; ALTER SEQUENCE tickets RESTART 900;
          CREATE TABLE named (id serial CONSTRAINT my_key PRIMARY KEY, p positive); ALTER SEQUENCE named_id_seq RESTART 40;
          CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE);
          CREATE TABLE split (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE rest PARTITION OF split DEFAULT;
          CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE heir () INHERITS (parent);
          CREATE TABLE hidden (id serial PRIMARY KEY);
          CREATE SEQUENCE codes; CREATE SEQUENCE labels;
          CREATE TABLE theirs (code text PRIMARY KEY DEFAULT 'C' || nextval('codes'), label text DEFAULT nextval('labels'));
          ALTER SEQUENCE codes OWNED BY theirs.code; ALTER SEQUENCE labels OWNED BY theirs.label; INSERT INTO theirs DEFAULT VALUES;
target>   CREATE SEQUENCE codes; CREATE SEQUENCE labels; GRANT SELECT, UPDATE ON SEQUENCE codes, labels TO {target_role};
          CREATE TABLE theirs (code text PRIMARY KEY DEFAULT 'C' || nextval('codes'), label text DEFAULT nextval('labels'));
include>  setup/subscribe.sql
source#   REVOKE ALL ON SEQUENCE hidden_id_seq FROM {source_role}, {owner};
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'public.*'; EXEC sys.sp_cdc_start_mirror 'FINANCE';
millrace> EXEC sys.sp_cdc_cutover 'FINANCE';
----
NOTICE: Millrace did not create public.theirs...
inheritance|public.heir|...
partitioning|public.split|...
next value|public.hidden.hidden_id_seq|run on the source: GRANT SELECT ON SEQUENCE public.hidden_id_seq TO {source_role}

# Sequences that were set and not used since, a domain's default, and a key's name.
target#   INSERT INTO named DEFAULT VALUES ON CONFLICT ON CONSTRAINT my_key DO NOTHING RETURNING id, p, nextval('tickets');
----
40|7|900

# Sequences that fill text.
target#   INSERT INTO theirs DEFAULT VALUES RETURNING code, label;
----
C2|2
