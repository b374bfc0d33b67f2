-- given
CREATE NAMESPACE ice.$DB
CREATE TABLE orders (id BIGINT, x INT, note STRING, addr STRUCT<city: STRING>) USING delta
CREATE TABLE ice.$DB.copy_on_write (id BIGINT, x INT, note STRING, addr STRUCT<city: STRING>) USING iceberg TBLPROPERTIES ('write.delete.mode' = 'copy-on-write', 'write.update.mode' = 'copy-on-write', 'write.merge.mode' = 'copy-on-write')
CREATE TABLE ice.$DB.merge_on_read (id BIGINT, x INT, note STRING, addr STRUCT<city: STRING>) USING iceberg TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read', 'write.merge.mode' = 'merge-on-read')
CREATE TABLE updates (id BIGINT, x INT, note STRING, addr STRUCT<city: STRING>) USING parquet

-- contract
outputs:
  - {name: orders, location: $DB.orders}
  - {name: copy_on_write, location: ice.$DB.copy_on_write}
  - {name: merge_on_read, location: ice.$DB.merge_on_read}
rules: [{type: forbid_unconditional_delete}]

-- refused RULE_UNCONDITIONAL_DELETE
DELETE FROM $TABLE{| WHERE id = 7}
DELETE FROM $TABLE WHERE true
DELETE FROM $TABLE WHERE 1 = 1{| AND id = 7}
DELETE FROM $TABLE WHERE true {OR|AND} x > 0
DELETE FROM $TABLE WHERE id = {id|x}
DELETE FROM $TABLE WHERE {x IS NULL OR |}x IS NOT NULL
DELETE FROM $TABLE WHERE NOT (1 = 0)
DELETE FROM $TABLE WHERE '1' = 1
DELETE FROM $TABLE WHERE x > 0 OR x {<=|<} 0
DELETE FROM $TABLE WHERE x BETWEEN 1 AND 5 OR x NOT BETWEEN 1 AND 5
DELETE FROM $TABLE WHERE note LIKE '{|a}%'
DELETE FROM $TABLE WHERE addr.city <=> addr.city
DELETE FROM $TABLE WHERE nvl(x, 0) = nvl(x, 0)
DELETE FROM $TABLE WHERE (x > 0) IS TRUE OR (x > 0) IS NOT TRUE
DELETE FROM $TABLE AS o WHERE o.id = CAST(id AS DECIMAL(30, 0))
MERGE INTO $TABLE t USING updates s ON t.id = s.id WHEN NOT MATCHED BY SOURCE{| AND t.id = 7} THEN DELETE
MERGE INTO orders t USING updates s ON {true|t.id = s.id} WHEN MATCHED THEN DELETE
DROP TABLE $TABLE

-- refused RULE_UNVERIFIABLE_DML
DELETE FROM $TABLE WHERE current_date() > DATE '2000-01-01'{| AND id = 7}
