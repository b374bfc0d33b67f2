id: customer_orders
version: 1.10
status: active
description: Orders by customer, in € and größe
inputs:
  - name: orders
    location: s3://${LAKE:-lake-prod}/raw/orders
    format: csv
    type: SOURCE
    csv:
      sep: ";"
      header: true
      nullValue: NULL
    schema:
      fields:
        - {name: order_id, type: long, required: true}
        - {name: email, type: string, sensitivityTags: [pii], x-steward: ann}
outputs:
  - name: customer_orders
    location: gold.customer_orders
    format: delta
    saveMode: overwrite
    partitionOverwriteMode: dynamic
    derivedFrom: [orders]
    catalog:
      required: true
      technology: hive
      namespace: [lake, gold]
    schema:
      fields:
        - {name: order_id, type: long, required: true}
        - {name: day, type: date, partitionKeyPosition: 1}
        - name: amount
          type: decimal(12,2)
          constraints:
            - {type: range, gte: 0, lt: 9999999999.90}
            - {type: fieldRange, lte: limit}
        - {name: limit, type: "decimal(12,2)", required: true, nullable: true}
        - name: address
          type: struct
          properties:
            - name: zip
              type: string
              constraints:
                - {type: length, exact: 5}
                - {type: pattern, regex: '^\d{5}$'}
                - {type: oneOf, values: [01067, "10115"]}
rules:
  - {type: merge_condition, columns: [order_id]}
  - {type: forbid_sensitive_flow, tags: [pii], allowThrough: [sha2], outputs: [customer_orders]}
  - {type: compatibility, mode: backward}
scratch:
  - s3://${LAKE:-lake-prod}/stage
  - tmp_db
extensions:
  owner: data-platform
