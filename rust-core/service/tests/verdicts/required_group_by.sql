-- given
CREATE TABLE orders (customer_id BIGINT, day DATE, amount INT) USING parquet
CREATE TABLE customers (customer_id BIGINT, day DATE) USING parquet
CREATE TABLE totals (customer_id BIGINT, amount BIGINT) USING parquet
CREATE TABLE a USING parquet AS SELECT 1 AS id, 2 AS day, 3 AS x, struct(4 AS k) AS s
CREATE TABLE b USING parquet AS SELECT 1 AS id, 2 AS day, 3 AS y
CREATE TABLE c (ref INT, at INT, z INT) USING parquet
INSERT OVERWRITE DIRECTORY '$DIR/out/old' USING parquet SELECT 1 AS id, 1 AS day

-- contract
outputs: [{name: totals, location: $DB.totals}]
rules: [{type: required_group_by, columns: [customer_id, day]}]

-- refused RULE_REQUIRED_GROUP_BY_VIOLATION
INSERT INTO totals SELECT customer_id, sum(amount) AS amount FROM orders GROUP BY customer_id{|, day}

-- contract
outputs: [{name: out, location: $DIR/out/*}]
rules: [{type: required_group_by, columns: [id, DAY]}]

-- refused RULE_REQUIRED_GROUP_BY_VIOLATION
$WRITE SELECT id, day FROM a {|GROUP BY id, day, x}
$WRITE SELECT id, max(day) AS day FROM a GROUP BY id{|, day}
$WRITE SELECT day FROM (SELECT id, max(day) AS day FROM a GROUP BY id) GROUP BY day{|, id}
$WRITE SELECT p FROM (SELECT id AS p, {x|day} AS q FROM a) GROUP BY p, q
$WRITE SELECT ref AS id, at AS {other|day} FROM (SELECT ref, at FROM c GROUP BY ref, at)
$WRITE SELECT id, x % 7 AS {other|day} FROM a GROUP BY id, x % 7
$WRITE SELECT id FROM a GROUP BY id, day{% 7|}
$WRITE SELECT id FROM (SELECT id, {x|day} AS d FROM a) GROUP BY ROLLUP (id, d)
$WRITE SELECT id FROM a GROUP BY id, day UNION ALL SELECT id FROM b {|GROUP BY id, day}
$WRITE SELECT id FROM (SELECT id, day FROM a UNION SELECT ref, at FROM c) {|GROUP BY id, day}
$WRITE SELECT id FROM a GROUP BY id, day UNION ALL SELECT id FROM {b|parquet.`$DIR/out/old`}
$WRITE SELECT x FROM a {LEFT SEMI|LEFT} JOIN (SELECT id FROM b GROUP BY id, day) USING (id)
$WRITE SELECT id FROM a WHERE id IN (SELECT id FROM b GROUP BY id, day) {|GROUP BY id, day}
