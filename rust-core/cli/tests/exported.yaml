# ODCS can say all of this.
id: orders
version: 1.2.0
status: draft
enforcement: warn
extensions: {owner: sales, domain: "no", tier: 1}
outputs:
  - name: orders
    location: s3://lake/gold/orders
    format: parquet
    description: "One row: an order.\n# Not a comment"
    schema:
      fields:
        - {name: id, type: long, required: true, constraints: [{type: range, gt: 0, lte: 9007199254740993}]}
        - {name: day, type: date, required: true, partitionKeyPosition: 1, constraints: [{type: range, gte: "2020-01-01"}]}
        - {name: "on", type: boolean}
        - {name: amount, type: "decimal(12,2)", constraints: [{type: range, gte: 0.10}]}
        - {name: email, type: string, sensitivityTags: [pii], constraints: [{type: pattern, regex: '\S+@\S+'}, {type: length, min: 3, max: 99}]}
        - {name: country, type: string, constraints: [{type: oneOf, values: ["NO", "1", "a, b"]}]}
        - {name: at, type: timestamp_ntz}
        - {name: raw, type: binary}
        - {name: size, type: any_integer}
        - {name: counts, type: "map<string,long>"}
        - {name: tags, type: "array<string>", constraints: [{type: length, max: 5}]}
        - {name: buyer, type: struct, properties: [{name: "zip code", type: string, required: true}]}
        - {name: lines, type: "array<struct>", properties: [{name: sku, type: string}]}
  - name: refunds
    location: s3://lake/gold/refunds
    format: parquet
    schema: {fields: [{name: id, type: long}]}
