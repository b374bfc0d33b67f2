-- given
CREATE NAMESPACE ice.$DB
CREATE TABLE orders (id BIGINT, region STRING, x INT, note STRING) USING delta
CREATE TABLE ice.$DB.copy_on_write (id BIGINT, region STRING, x INT, note STRING) USING iceberg TBLPROPERTIES ('write.delete.mode' = 'copy-on-write', 'write.update.mode' = 'copy-on-write', 'write.merge.mode' = 'copy-on-write')
CREATE TABLE ice.$DB.merge_on_read (id BIGINT, region STRING, x INT, note STRING) USING iceberg TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read', 'write.merge.mode' = 'merge-on-read')
CREATE TABLE updates (id BIGINT, region STRING, x INT, note STRING) USING parquet

-- contract
outputs:
  - {name: orders, location: $DB.orders}
  - {name: copy_on_write, location: ice.$DB.copy_on_write}
  - {name: merge_on_read, location: ice.$DB.merge_on_read}
rules: [{type: merge_condition, columns: [id, region]}]

-- refused RULE_MERGE_CONDITION_VIOLATION
MERGE INTO $TABLE t USING updates s ON t.id = s.id{| AND t.region = s.region} WHEN MATCHED THEN UPDATE SET note = s.note
MERGE INTO $TABLE t USING updates s ON {t.id = s.id|(t.id, t.region) = (s.id, s.region)} WHEN NOT MATCHED THEN INSERT *
MERGE INTO orders t USING updates s ON t.id = {t|s}.id AND t.region = s.region WHEN MATCHED THEN UPDATE SET note = s.note
MERGE INTO orders t USING updates s ON {s|t}.id = s.id AND t.region = s.region WHEN MATCHED THEN UPDATE SET note = s.note
MERGE INTO orders t USING updates s ON t.id {>=|<=>} s.id AND t.region = s.region WHEN MATCHED THEN UPDATE SET note = s.note
MERGE INTO orders t USING updates s ON t.id = {7|s.id} AND t.region = s.region WHEN MATCHED THEN UPDATE SET note = s.note
MERGE INTO orders t USING updates s ON t.id = s.id + {t|s}.x AND t.region = s.region WHEN MATCHED THEN UPDATE SET note = s.note
MERGE INTO orders t USING updates s ON t.id{ % 10|} = s.id AND t.region = s.region WHEN MATCHED THEN UPDATE SET note = s.note
MERGE INTO orders t USING updates s ON CAST(t.id AS {BOOLEAN|STRING}) = CAST(s.id AS {BOOLEAN|STRING}) AND t.region = s.region WHEN MATCHED THEN UPDATE SET note = s.note
MERGE INTO orders t USING updates s ON NOT (t.id {=|<>} s.id) AND t.region = s.region WHEN MATCHED THEN UPDATE SET note = s.note
MERGE INTO orders t USING updates s ON (t.id = s.id {OR|AND} t.x = s.x) AND t.region = s.region WHEN MATCHED THEN UPDATE SET note = s.note
MERGE INTO orders t USING updates s ON (t.id = s.id AND t.region = s.region) OR (t.id = s.id AND t.{x = s.x|region = s.region}) WHEN MATCHED THEN UPDATE SET note = s.note
INSERT INTO orders SELECT * FROM updates s ANTI JOIN orders t ON t.id = s.id{| AND t.region = s.region}
INSERT INTO orders SELECT * FROM updates s WHERE NOT EXISTS (SELECT 1 FROM orders t WHERE t.id = s.id{| AND t.region = s.region})
