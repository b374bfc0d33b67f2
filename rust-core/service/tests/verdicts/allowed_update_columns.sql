-- given
CREATE NAMESPACE ice.$DB
CREATE TABLE orders (id BIGINT, amount INT, note STRING, addr STRUCT<city: STRING, zip: STRING>) USING delta
CREATE TABLE ice.$DB.copy_on_write (id BIGINT, amount INT, note STRING, addr STRUCT<city: STRING, zip: STRING>) USING iceberg TBLPROPERTIES ('write.delete.mode' = 'copy-on-write', 'write.update.mode' = 'copy-on-write', 'write.merge.mode' = 'copy-on-write')
CREATE TABLE ice.$DB.merge_on_read (id BIGINT, amount INT, note STRING, addr STRUCT<city: STRING, zip: STRING>) USING iceberg TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read', 'write.merge.mode' = 'merge-on-read')
CREATE TABLE updates (id BIGINT, amount INT, note STRING, addr STRUCT<city: STRING, zip: STRING>) USING parquet

-- contract
outputs:
  - {name: orders, location: $DB.orders}
  - {name: copy_on_write, location: ice.$DB.copy_on_write}
  - {name: merge_on_read, location: ice.$DB.merge_on_read}
rules: [{type: allowed_update_columns, columns: [note, addr.city]}]

-- refused RULE_DISALLOWED_UPDATE_COLUMN
UPDATE $TABLE SET note = 'refunded'{, amount = 0|} WHERE id = 7
UPDATE $TABLE SET addr.{zip|city} = 'Rome'
UPDATE orders SET amount = amount{ + 1|}
UPDATE orders SET amount = CAST(amount AS {TINYINT|INT})
UPDATE orders SET addr = named_struct('city', 'Rome', 'zip', {'02'|addr.zip})
UPDATE orders SET {addr|note} = NULL
MERGE INTO $TABLE t USING updates s ON t.id = s.id WHEN MATCHED THEN UPDATE SET {*|id = s.id, note = s.note}
MERGE INTO orders t USING updates s ON t.id = s.id WHEN NOT MATCHED BY SOURCE THEN UPDATE SET {amount = 0|note = 'gone'}
