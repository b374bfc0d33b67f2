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
rules: [{type: forbid_cross_join}]

-- refused RULE_CROSS_JOIN_VIOLATION
INSERT INTO totals SELECT c.customer_id, amount FROM orders o JOIN customers c{| ON o.customer_id = c.customer_id}

-- contract
outputs: [{name: out, location: $DIR/out/*}]
rules: [{type: forbid_cross_join}]

-- refused RULE_CROSS_JOIN_VIOLATION
$WRITE SELECT x FROM a CROSS JOIN b {|WHERE a.id = b.id}
$WRITE SELECT x FROM a JOIN b ON {1 = 1|a.id = b.id}
$WRITE SELECT x FROM a JOIN b ON {x = 1 AND y = 1|x BETWEEN y AND y + 1}
$WRITE SELECT x FROM a JOIN b ON a.id = b.id OR {true|a.day = b.day}
$WRITE SELECT x FROM a JOIN b ON a.id = {a.id|b.id + 1}
$WRITE SELECT x FROM a LEFT JOIN b ON {true|a.id = b.id}
$WRITE SELECT x FROM a LEFT SEMI JOIN b ON y = {1|x}
$WRITE SELECT x FROM a, b, c WHERE a.id = ref {|AND b.day = at}
$WRITE SELECT p FROM (SELECT x AS p, y AS q FROM a, b) WHERE p = {1|q}
$WRITE SELECT x FROM a CROSS JOIN b {LEFT|} JOIN c ON ref = a.id AND at = b.day
$WRITE SELECT x FROM (SELECT x, {1|id} AS k FROM a) JOIN (SELECT {1|id} AS k FROM b) USING (k)
$WRITE SELECT x, m FROM a, (SELECT max(y) AS m FROM b {GROUP BY id|})
$WRITE SELECT x, y FROM (SELECT y FROM b LIMIT {2|1}), a
$WRITE SELECT x, v FROM a, (SELECT * FROM VALUES (1){, (2)|} AS t(v))
$WRITE SELECT x, v FROM a, (SELECT {explode(array(1, 2))|1} AS v)
$WRITE SELECT x FROM a, range({2|1})
$WRITE SELECT x, y FROM a, LATERAL (SELECT y FROM b {|WHERE b.id = a.id})
$WRITE SELECT count(*) AS n FROM a, b {|WHERE x = y}
$WRITE SELECT x FROM a UNION ALL SELECT y FROM b, c {|WHERE y = z}
$WRITE SELECT x FROM a {JOIN (SELECT y FROM b, c) ON x = y|WHERE x IN (SELECT y FROM b, c)}
$WRITE WITH p AS (SELECT x, y FROM a, b) SELECT l.x FROM p l JOIN p r ON l.x = r.x {|AND l.x = l.y AND r.x = r.y}
