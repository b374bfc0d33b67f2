id: daily_revenue
version: 1.0.0
status: active
inputs:
  - name: orders
    location: output/raw/orders
    format: parquet
    schema:
      fields:
        - {name: order_id, type: long, required: true}
        - {name: customer_id, type: long, required: true, nullable: true}
        - {name: product_id, type: long, required: true}
        - {name: quantity, type: integer, required: true}
        - {name: day, type: date, required: true}
  - name: customers
    location: output/raw/customers
    format: json
    schema:
      fields:
        - {name: customer_id, type: long, required: true}
        - {name: country, type: string, required: true}
  - name: products
    location: output/raw/products
    format: csv
    csv: {header: true}
    schema:
      fields:
        - {name: product_id, type: long, required: true}
        - {name: category, type: string, required: true}
        - {name: price, type: "decimal(8,2)", required: true}
outputs:
  - name: daily_revenue
    location: output/revenue/*
    format: parquet
    saveMode: overwrite
    schema:
      fields:
        - {name: day, type: date, required: true, partitioned: true}
        - {name: country, type: string, required: true}
        - {name: category, type: string, required: true}
        - {name: orders, type: long, required: true}
        - {name: revenue, type: "decimal(14,2)", required: true, nullable: true}
extensions: {owner: finance-data}
