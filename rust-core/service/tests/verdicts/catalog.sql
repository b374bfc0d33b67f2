-- given
CREATE TABLE source USING parquet LOCATION '$DIR/source' AS SELECT 1 AS id
CREATE TABLE source_alias USING parquet LOCATION '$DIR/source'
CREATE TABLE out (id INT) USING parquet LOCATION '$DIR/out'
CREATE TABLE out_alias (id INT) USING parquet LOCATION '$DIR/out'

-- contract
inputs: [{name: source, location: $DIR/source, catalog: {required: true, table: source}}]
outputs: [{name: out, location: $DIR/out, catalog: {required: true, table: out}}]

-- refused MISSING_OUTPUT_CATALOG_REGISTRATION
INSERT OVERWRITE {DIRECTORY '$DIR/out' USING parquet|out} SELECT id FROM source

-- refused OUTPUT_CATALOG_MISMATCH
INSERT INTO out{_alias|} SELECT id FROM source

-- refused MISSING_INPUT_CATALOG_REGISTRATION
INSERT INTO out SELECT id FROM parquet.`$DIR/source`

-- refused INPUT_CATALOG_MISMATCH
INSERT INTO out SELECT id FROM source_alias
