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
rules: [{type: required_join_columns, columns: [customer_id, day]}]

-- refused RULE_REQUIRED_JOIN_COLUMNS_VIOLATION
INSERT INTO totals SELECT customer_id, amount FROM orders JOIN customers USING (customer_id{|, day})

-- contract
outputs: [{name: out, location: $DIR/out/*}]
rules: [{type: required_join_columns, columns: [id, day]}]

-- refused RULE_REQUIRED_JOIN_COLUMNS_VIOLATION
$WRITE SELECT x FROM a {|JOIN b USING (id, day)}
$WRITE SELECT x FROM a LEFT JOIN b ON a.id = b.id {|AND a.day = b.day}
$WRITE SELECT x FROM a JOIN b ON a.id = b.id {OR|AND} a.day = b.day
$WRITE SELECT x FROM a JOIN b ON a.id = b.id AND a.day {!=|IS NOT DISTINCT FROM} b.day
$WRITE SELECT x FROM a JOIN b ON a.id = b.id AND a.day = {x|y}
$WRITE SELECT x FROM a JOIN c ON id = ref WHERE day = {2|at}
$WRITE SELECT x FROM a JOIN b ON a.id = b.id JOIN c ON a.day = at {|AND a.id = ref}
$WRITE SELECT p FROM (SELECT id AS p, {x|day} AS q FROM a) JOIN c ON p = ref AND q = at
$WRITE SELECT x FROM a JOIN b USING (id, day) UNION SELECT y FROM b {|JOIN a USING (id, day)}
$WRITE SELECT x FROM a LEFT ANTI JOIN parquet.`$DIR/out/old` USING (id{|, day})
