-- given
CREATE TABLE source (amount INT, status STRING) USING parquet

-- contract staticDataQuality=true
outputs:
  - name: out
    location: $DIR/out/*
    schema:
      fields:
        - {name: amount, type: int, constraints: [{type: range, gte: 0}]}
        - {name: status, type: string, constraints: [{type: oneOf, values: [open, paid]}]}
        - {name: code, type: string, constraints: [{type: length, max: 2}]}

-- refused DATA_QUALITY_VIOLATION
$WRITE SELECT amount FROM source WHERE amount {<|>=} 0
$WRITE SELECT IF(amount > 0, {'new', 'done'|'open', 'paid'}) AS status FROM source
$WRITE SELECT '{NOR|NO}' AS code

-- passed
$WRITE SELECT amount, status FROM source
