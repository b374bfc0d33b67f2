-- given
CREATE TABLE source (id INT) USING parquet
CREATE TABLE other (id INT) USING parquet
CREATE TABLE out (id INT) USING parquet
CREATE TABLE tmp_hop (id INT) USING parquet

-- contract rejectUndeclaredInputs=true
inputs: [{name: source, location: $DB.source}]
outputs: [{name: out, location: $DB.out}]
scratch: [$DB.tmp_*]

-- refused OUTPUT_LOCATION_MISMATCH
INSERT INTO {other|out} SELECT id FROM source
INSERT INTO {source|tmp_hop} SELECT id FROM source

-- refused MISSING_INPUT
INSERT INTO out {VALUES (1)|SELECT id FROM tmp_hop}

-- refused UNDECLARED_INPUT
INSERT INTO out SELECT id FROM source JOIN {other|out} USING (id)

-- refused UNVERIFIABLE_WRITE
TRUNCATE TABLE {other|tmp_hop}
