id: every_source
version: 1.0.0
inputs:
  - name: orders
    location: s3://lake/orders
    format: parquet
    schema:
      fields: &orders
        - {name: id, type: long, required: true}
        - {name: day, type: date, required: true, partitioned: true}
  - {name: dated, location: "hdfs://nn:8020/dated/*", format: csv, csv: {header: true}, schema: &ids {fields: [{name: id, type: long}]}}
  - {name: clicks, location: "abfss://raw@acme.dfs.core.windows.net/clicks/day=*", format: json, schema: *ids}
  - {name: lines, location: logs/app.log, format: text}
  - {name: hive, location: raw.hive, format: hive, schema: {fields: *orders}}
  - {name: delta, location: "gs://lake/delta", format: delta, schema: *ids}
  - {name: iceberg, location: prod.raw.events, format: iceberg, schema: {fields: *orders}}
  - {name: database, location: "jdbc:postgresql://db.invalid:5432/shop/public.customers", schema: *ids}
  - {name: topic, location: "kafka.invalid:9092/events", format: kafka}
  - name: rules
    location: s3://lake/rules
    schema:
      fields: &rules
        - {name: code, type: string, required: true, constraints: [{type: pattern, regex: '[A-Z]{2}-\d+'}, {type: length, min: 6}]}
        - {name: kind, type: string, required: true, constraints: [{type: oneOf, values: ["it's", "${x}"]}]}
        - {name: rate, type: "decimal(3,3)", required: true, constraints: [{type: range, gt: 0.5}]}
        - {name: low, type: byte, required: true, constraints: [{type: fieldRange, lt: high}]}
        - {name: high, type: byte, required: true, constraints: [{type: range, lte: -5}]}
        - {name: since, type: timestamp, required: true, constraints: [{type: range, lt: "2001-01-01"}]}
        - {name: tags, type: "array<string>", required: true, constraints: [{type: length, exact: 2}]}
        - {name: counts, type: "map<string,int>", required: true}
        - {name: wait, type: interval day to second, required: true}
        - {name: place, type: struct, properties: [{name: "zip code", type: integer, constraints: [{type: equals, value: 1000}]}]}
outputs:
  - {name: files, location: "s3://lake/out/*", format: parquet, schema: *ids}
  - {name: wrong, location: gold.wrong, format: delta, schema: *ids}
  - {name: merged, location: gold.merged, format: delta, schema: *ids}
  - {name: appended, location: prod.gold.events, format: iceberg, schema: *ids}
  - {name: served, location: "jdbc:postgresql://db.invalid:5432/shop/public.served", schema: *ids}
  - {name: sent, location: "kafka.invalid:9092/sent", format: kafka}
  - {name: streamed, location: "s3://lake/streamed", schema: *ids}
  - {name: copied, location: "s3://lake/copied", schema: {fields: *rules}}
  - {name: never, location: "s3://lake/never"}
scratch: ["s3://lake/checkpoints"]
