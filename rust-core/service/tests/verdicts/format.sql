-- given
CREATE TABLE in_parquet (id INT) USING parquet
CREATE TABLE in_orc (id INT) USING orc

-- contract
inputs: [{name: source, location: $DB.in_*, format: parquet}]
outputs: [{name: out, location: $DIR/out, format: json}]

-- refused OUTPUT_FORMAT_MISMATCH
INSERT OVERWRITE DIRECTORY '$DIR/out' USING {csv|json} SELECT id FROM in_parquet

-- refused INPUT_FORMAT_MISMATCH
INSERT OVERWRITE DIRECTORY '$DIR/out' USING json SELECT id + 1 AS id FROM in_{orc|parquet}
