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
rules: [{type: required_filter_columns, columns: [day]}]

-- refused RULE_REQUIRED_FILTER_COLUMNS_VIOLATION
INSERT INTO totals SELECT customer_id, amount FROM orders WHERE day {IS NOT NULL|= DATE '2024-01-01'}

-- contract
outputs: [{name: out, location: $DIR/out/*}]
rules: [{type: required_filter_columns, columns: [day]}]

-- refused RULE_REQUIRED_FILTER_COLUMNS_VIOLATION
$WRITE SELECT x FROM a WHERE {x|day} = 2
$WRITE SELECT x FROM a WHERE day {IS NOT NULL|BETWEEN 1 AND 2}
$WRITE SELECT x FROM a WHERE NOT day {IS NOT DISTINCT FROM NULL|IN (1, 2)}
$WRITE SELECT x FROM a WHERE {x = 1|day = 1} OR day IS NULL
$WRITE SELECT x FROM a WHERE day = 2 {OR|AND} x = 3
$WRITE SELECT x FROM a WHERE day = {day|abs(-2)}
$WRITE SELECT x FROM a WHERE {x|day} IN (SELECT day FROM b WHERE day = 2)
$WRITE SELECT d FROM (SELECT {x|day} AS d FROM a) WHERE d % 7 = 2
$WRITE SELECT z AS {other|day} FROM c WHERE z = 2
$WRITE SELECT x FROM a WHERE day = 2 UNION ALL SELECT y FROM b {|WHERE day = 2}
$WRITE SELECT x FROM a WHERE {x|day} = 2 EXCEPT SELECT y FROM b WHERE day = 2
$WRITE SELECT x FROM a, b WHERE a.day = b.day {|AND b.day = 2}
$WRITE SELECT x FROM a LEFT JOIN b ON a.id = b.id AND {a|b}.day = 2
$WRITE SELECT x FROM a, (SELECT max(day) AS m FROM b WHERE day != 9) {|WHERE day = m}
$WRITE SELECT x FROM a WHERE day = 2 UNION ALL SELECT id FROM {b|parquet.`$DIR/out/old`}
$WRITE SELECT x FROM a JOIN (SELECT id FROM {parquet.`$DIR/out/old`|b} WHERE day = 2) USING (id)
