-- given
CREATE TABLE out (id INT, day STRING) USING parquet PARTITIONED BY (day)

-- contract
outputs: [{name: out, location: $DB.out, saveMode: append}]

-- refused OUTPUT_SAVE_MODE_MISMATCH
INSERT {OVERWRITE|INTO} out VALUES (1, 'a')
TRUNCATE TABLE out
DROP TABLE out

-- contract
outputs: [{name: out, location: $DB.out, saveMode: overwrite}]

-- refused OUTPUT_SAVE_MODE_MISMATCH
INSERT {INTO|OVERWRITE} out VALUES (1, 'a')

-- contract
outputs: [{name: out, location: $DB.out, saveMode: overwrite, partitionOverwriteMode: dynamic}]

-- refused OUTPUT_SAVE_MODE_MISMATCH
INSERT OVERWRITE out {VALUES (1, 'a')|PARTITION (day = 'a') VALUES (1)}
