# Every key, type, constraint and rule of the release's contract reference.
id: shop
version: 1.10
status: active
x-ticket: DATA-12
steward: finance
extensions: {owner: data-platform, tier: 1}
inputs:
  - name: orders
    description: One row for each order.
    type: SOURCE
    location: orders
    format: parquet
    catalog:
      required: true
      technology: in-memory
      catalogName: spark_catalog
      namespace: [default]
      table: orders
      location: /tmp/lake/warehouse/orders
    schema:
      fields:
        - &id {name: id, type: long, required: true, nullable: true}
        - {name: email, type: string, description: Of the buyer., sensitivityTags: [pii]}
  - name: rates
    type: CONTROL
    location: ${INVARACT_FIXTURE_LAKE:-/tmp/lake}/rates
    format: csv
    csv:
      delimiter: ;
      header: true
      encoding: UTF-8
      quote: '"'
      escape: \
      nullValue: null
      dateFormat: yyyy-MM-dd
      timestampFormat: yyyy-MM-dd HH:mm:ss
outputs:
  - name: totals
    type: DATA_ASSET
    location: spark_catalog.default.totals
    format: table
    saveMode: overwrite
    partitionOverwriteMode: dynamic
    derivedFrom: [orders, rates]
    schema:
      fields:
        - {<<: *id, partitioned: false}
        - {name: total, type: 'decimal(12,2)', constraints: [{type: range, gte: 0, lt: 1000}]}
        - {name: day, type: date, partitioned: true, partitionKeyPosition: 1}
  - name: checked
    location: /tmp/lake/checked/*
    format: json
    saveMode: append
    schema:
      fields:
        - name: id
          type: bigint
          required: true
          constraints: [{type: range, gt: 0, lte: 100}, {type: fieldRange, lte: cap}]
        - {name: cap, type: long, partitionKeyPosition: -1, constraints: [{type: equals, value: 100}]}
        - name: code
          type: string
          constraints:
            - {type: oneOf, values: [007, no]}
            - {type: length, min: 2, max: 3}
            - {type: pattern, regex: '[a-z\d]+'}
        - {name: country, type: string, constraints: [{type: length, exact: 2}]}
  - name: sampled
    location: sampled
    schema:
      fields:
        - {name: id, type: long, constraints: [{type: range, gte: 1}]}
  - name: customers
    location: spark_catalog/default/customers
    format: delta
    catalog: {technology: delta, namespace: default}
    schema:
      fields: [*id, {name: name, type: string}]
  - {name: export, location: 'ref://export', format: csv, csv: {sep: '|'}, saveMode: errorifexists}
  - {name: once, location: 'file:/tmp/lake/once', format: orc, saveMode: ignore}
  - {name: ledger, location: 'jdbc:derby:memory:lake/ledger', format: jdbc, saveMode: error}
  - {name: events, location: 'broker:9092/events', format: kafka}
  - {name: notes, location: '/tmp/lake/$${notes}/**', format: text, description: null}
  - name: retired
    location: retired
    format: parquet
    partitionOverwriteMode: static
    schema:
      fields: [*id]
  - name: typed
    location: /tmp/lake/typed
    schema:
      fields:
        - {name: tiny, type: byte}
        - {name: small, type: short}
        - {name: whole, type: integer}
        - {name: single, type: float}
        - {name: wide, type: double}
        - {name: exact, type: decimal}
        - {name: flag, type: boolean}
        - {name: at, type: timestamp}
        - {name: local, type: timestamp_ntz}
        - {name: clock, type: time(6)}
        - {name: bytes, type: binary}
        - {name: span, type: interval day to second}
        - {name: loose, type: variant}
        - {name: list, type: array<long>}
        - {name: pairs, type: 'map<string,long>'}
        - {name: address, type: struct, properties: [{name: zip, type: string}]}
        - {name: short_text, type: varchar(20)}
        - {name: fixed_text, type: char(2)}
        - {name: document, type: json}
        - {name: area, type: geography}
        - {name: nested, type: 'struct<a:int,`b c`:string>'}
        - {name: 2024, type: any}
        - {name: no, type: any_integer}
        - {name: null, type: any_number}
        - {name: moment, type: any_timestamp}
        - {name: period, type: any_temporal}
        - {name: thing, type: any_object}
        - {name: alias_1, type: tinyint}
        - {name: alias_2, type: smallint}
        - {name: alias_3, type: int}
        - {name: alias_4, type: real}
        - {name: alias_5, type: numeric(12)}
        - {name: alias_6, type: dec}
        - {name: alias_7, type: character(3)}
        - {name: alias_8, type: timestamp_ltz}
  - {name: avro_files, location: /tmp/lake/avro, format: avro}
  - {name: xml_files, location: /tmp/lake/xml, format: xml}
  - {name: iceberg_table, location: ice.sales.orders, format: iceberg}
  - {name: hudi_files, location: /tmp/lake/hudi, format: hudi}
  - {name: hive_table, location: archive.orders, format: hive}
  - {name: warehouse_table, location: webshop/sales/orders, format: bigquery}
rules:
  - {type: merge_condition, columns: [id], outputs: [customers]}
  - {type: allowed_update_columns, columns: [name], outputs: [customers]}
  - {type: forbid_unconditional_delete, outputs: [customers]}
  - {type: required_group_by, columns: [id], outputs: [totals]}
  - {type: required_join_columns, columns: [id], outputs: [totals]}
  - {type: required_filter_columns, columns: [day], outputs: [totals]}
  - {type: forbid_cross_join, outputs: [totals]}
  - {type: forbid_sensitive_flow, tags: [pii], allowThrough: [sha2]}
  - {type: compatibility, mode: backward}
  - {type: x-freshness, hours: 6}
