-- `gradle recordStatements` has Spark analyse these, and writes what crosses to the core to statements.jsonl.

INSERT INTO out SELECT id + 1, upper(name), amount, cap, day, named_struct('zip', address.zip, 'street', 'x')
FROM orders WHERE amount > 0 AND NOT (name IS NULL OR id IN (1, 2));

INSERT OVERWRITE ruled
SELECT id, sha2(max(email), 256), sum(amount), avg(cap), min(day), NULL
FROM orders JOIN people USING (id) WHERE day >= DATE '2024-01-01' GROUP BY id HAVING count(*) > 1;

INSERT OVERWRITE DIRECTORY '$DIR/out' USING parquet
SELECT abs(-id) % 7 AS id, CASE WHEN length(name) > 2 THEN substring(trim(name), 1, 2) ELSE concat('a', lower(name)) END AS name,
  CAST(round(greatest(amount * 2 - 1, 0) / 3, 1) AS decimal(12,2)) AS amount, least(cap, 10) AS cap,
  date_add(trunc(day, 'month'), 3) AS day
FROM orders WHERE amount BETWEEN 1 AND 500;

CREATE TABLE out_new USING parquet PARTITIONED BY (day) AS
SELECT coalesce(try_cast(name AS long), year(day), floor(amount)) AS id, nvl(nullif(lpad(name, 5, '0'), ''), 'x') AS name,
  if(name RLIKE '^a' OR name LIKE 'b%', amount, ceil(rand(1))) AS amount, to_date(CAST(day AS timestamp)) AS day
FROM orders;

INSERT INTO out
SELECT * FROM orders o WHERE EXISTS (SELECT 1 FROM people p WHERE p.id = o.id) AND id NOT IN (SELECT id FROM out)
UNION ALL SELECT id, 'ann', (SELECT max(cap) FROM orders), 10, current_date(), NULL FROM range(5);

CREATE TABLE out_lists USING parquet AS
SELECT id, transform(array(address), it -> it.zip)[0] AS name, map('a', address)['a'] AS address, array(address).street AS streets, n
FROM orders LATERAL VIEW OUTER posexplode(split(name, ',')) AS n, part;

CREATE TABLE out_ranks USING parquet AS
WITH last AS (SELECT id, day, row_number() OVER (PARTITION BY id ORDER BY day) AS n,
  sum(amount) OVER (ORDER BY id ROWS 2 PRECEDING) AS amount FROM orders)
SELECT a.id, b.day, max(b.amount) AS amount FROM last a LEFT JOIN last b ON a.id <=> b.id AND b.n < a.n
GROUP BY ROLLUP (a.id, b.day) ORDER BY 1 LIMIT 10;

CREATE TABLE out_sets USING parquet AS
SELECT DISTINCT p.id, v.name FROM people p, VALUES ('a'), ('b') v(name), LATERAL (SELECT p.id + 1 AS next)
EXCEPT (SELECT id, email FROM people INTERSECT SELECT id, name FROM orders);

INSERT INTO out SELECT * FROM orders LEFT ANTI JOIN out USING (id);

FROM orders INSERT INTO out SELECT * WHERE id > 5 INSERT OVERWRITE ruled SELECT *;

INSERT OVERWRITE DIRECTORY '$DIR/csv' USING csv OPTIONS (header true, sep ';') SELECT id, email FROM people;

INSERT OVERWRITE out_days PARTITION (day = '2024-01-31') SELECT id, name FROM orders;

INSERT INTO h2.PUBLIC.out SELECT id, name FROM orders;

INSERT INTO out_delta SELECT * FROM orders;

UPDATE out_delta SET amount = amount + 1, address.zip = '10115' WHERE id = 1;

DELETE FROM out_delta WHERE id > 5 OR (id <= 5 AND name <> 'a') OR name IS NULL;

MERGE INTO out_delta t USING orders s ON t.id = s.id WHEN MATCHED AND s.amount < 0 THEN DELETE
WHEN MATCHED THEN UPDATE SET name = s.name WHEN NOT MATCHED THEN INSERT *;

INSERT OVERWRITE ice.$DB.out SELECT id, name FROM orders;

MERGE INTO ice.$DB.out t USING people s ON t.id = s.id WHEN MATCHED THEN UPDATE SET name = s.email
WHEN NOT MATCHED THEN INSERT (id, name) VALUES (s.id, 'new') WHEN NOT MATCHED BY SOURCE THEN DELETE;

UPDATE ice.$DB.out_deltas SET name = 'x' WHERE id IN (SELECT id FROM people);

DELETE FROM ice.$DB.out_deltas WHERE id % 2 = 0;

REPLACE TABLE ice.$DB.out USING iceberg PARTITIONED BY (bucket(4, id)) AS SELECT id, name FROM orders;

ALTER TABLE ice.$DB.out ADD COLUMN places array<struct<zip: varchar(5), at: timestamp_ntz>>;

ALTER TABLE out_days DROP PARTITION (day = '2024-01-31');

ALTER TABLE out RENAME TO out_old;

CREATE TABLE out_placed (id long) USING parquet LOCATION '$DIR/warehouse/out_placed';

TRUNCATE TABLE out;

DROP TABLE out;
