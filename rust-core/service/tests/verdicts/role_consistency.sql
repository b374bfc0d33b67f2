-- given
CREATE TABLE orders (id BIGINT, day DATE, amount INT) USING parquet
CREATE TABLE calendar (day DATE, is_open BOOLEAN, rate INT) USING parquet
CREATE TABLE staged (id BIGINT, x INT) USING parquet

-- contract roleConsistency=true scratch=$DB.staged
inputs:
  - {name: orders, location: $DB.orders, type: SOURCE}
  - {name: calendar, location: $DB.calendar, type: CONTROL, schema: {fields: [{name: day, type: date}]}}
outputs: [{name: out, location: $DIR/out/*, derivedFrom: []}]

-- passed
$WRITE SELECT o.* FROM orders o JOIN calendar c ON o.day = c.day WHERE c.is_open
$WRITE SELECT id, day FROM orders JOIN calendar USING (day)
$WRITE SELECT id FROM orders WHERE day IN (SELECT day FROM calendar WHERE is_open)
$WRITE SELECT id FROM orders WHERE day > (SELECT max(day) FROM calendar)

-- refused ROLE_CONSISTENCY_VIOLATION
$WRITE SELECT o.id, {c.rate|o.amount} AS x FROM orders o JOIN calendar c ON o.day = c.day
$WRITE SELECT struct(o.amount * {c.rate|2}) AS x FROM orders o JOIN calendar c ON o.day = c.day
$WRITE SELECT IF({c.is_open|o.id > 0}, o.amount, 0) AS x FROM orders o JOIN calendar c ON o.day = c.day
$WRITE SELECT id, (SELECT max(day) FROM {calendar|orders}) AS x FROM orders

-- passed
INSERT OVERWRITE staged SELECT o.id, c.rate FROM orders o JOIN calendar c ON o.day = c.day

-- refused ROLE_CONSISTENCY_VIOLATION
$WRITE SELECT {x|id} AS y FROM staged

-- contract
inputs: [{name: calendar, location: $DB.calendar, type: CONTROL}]
outputs: [{name: out, location: $DIR/out/*}]

-- passed
$WRITE SELECT rate FROM calendar
