# The contract of the recorded statements and pipelines. It has every kind of clause, so that they reach every check.
id: lake
version: "1.0"
inputs:
  - name: orders
    location: /lake/warehouse/orders
    format: parquet
    schema:
      fields:
        - {name: id, type: long, required: true, constraints: [{type: range, gt: 0, lte: 1000000}]}
        - {name: name, type: string, constraints: [{type: oneOf, values: [ann, bob]}]}
        - {name: amount, type: "decimal(12,2)", constraints: [{type: range, gte: 0}, {type: fieldRange, lte: cap}]}
        - {name: cap, type: "decimal(12,2)", required: true}
        - {name: day, type: date, required: true, constraints: [{type: range, gte: 2020-01-01}]}
        - name: address
          type: struct
          properties:
            - {name: zip, type: string, constraints: [{type: length, exact: 5}]}
            - {name: street, type: string, sensitivityTags: [pii]}
  - name: people
    location: /lake/warehouse/people
    schema:
      fields:
        - {name: id, type: long, required: true}
        - {name: email, type: string, sensitivityTags: [pii], constraints: [{type: pattern, regex: '^\S+@\S+$'}]}
  - {name: files, location: /lake/in}
outputs:
  - name: folder
    location: /lake/out
    derivedFrom: [orders]
    schema: &schema
      fields:
        - {name: id, type: long, required: true, constraints: [{type: range, gte: 0}]}
        - {name: name, type: string, constraints: [{type: length, min: 1, max: 64}, {type: pattern, regex: '^[a-z0-9]+$'}]}
        - {name: amount, type: "decimal(12,2)", constraints: [{type: range, gte: 0, lt: 100000}, {type: fieldRange, lte: cap}]}
        - {name: cap, type: "decimal(12,2)", constraints: [{type: oneOf, values: [10, 99.5]}]}
        - {name: day, type: date, constraints: [{type: range, gte: 2019-01-01}]}
        - name: address
          type: struct
          properties:
            - {name: zip, type: string, constraints: [{type: equals, value: "10115"}]}
            - {name: street, type: string}
  - {name: table, location: /lake/warehouse/out*, schema: *schema}
  - {name: ruled, location: /lake/warehouse/ruled, format: parquet, saveMode: overwrite, schema: *schema}
  - {name: iceberg, location: /lake/iceberg/lake/out*, format: iceberg, catalog: {required: true}, schema: *schema}
  - {name: text, location: /lake/csv, format: csv, csv: {header: true, delimiter: ";"}}
  - {name: database, location: "jdbc:h2:mem:lake/out", format: jdbc, saveMode: append, schema: *schema}
  - {name: warehouse, location: webshop/sales/orders, format: bigquery, schema: *schema}
rules:
  - {type: merge_condition, columns: [id]}
  - {type: allowed_update_columns, columns: [name, amount]}
  - {type: forbid_unconditional_delete}
  - {type: forbid_sensitive_flow, tags: [pii], allowThrough: [sha2]}
  - {type: forbid_cross_join}
  - {type: required_group_by, columns: [id], outputs: [ruled]}
  - {type: required_join_columns, columns: [id], outputs: [ruled]}
  - {type: required_filter_columns, columns: [day], outputs: [ruled]}
