version: 2
models:
  - name: revenue
    description: What each country has spent.
    columns:
      - {name: country, data_type: string}
      - {name: amount, data_type: bigint}
  - name: large_orders
    columns:
      - name: id
        data_type: int
        constraints: [{type: primary_key}]
      - name: amount
        data_type: int
        constraints: [{type: check, expression: amount >= 20 and amount < 1000}]
  - name: customers
    columns:
      - {name: id, data_type: int, data_tests: [not_null]}
      - name: name
        data_tests: [{accepted_values: {arguments: {values: [Ada, Bo, Bea]}}}]
  - name: orders
    columns:
      - {name: id, data_type: int}
      - {name: customer_id, data_type: int}
      - {name: amount, data_type: int}
      - {name: day, data_type: date}
snapshots:
  - name: customer_history
    columns:
      - {name: id, data_type: int}
      - {name: name, data_type: string}
      - {name: dbt_scd_id, data_type: string}
      - {name: dbt_updated_at, data_type: timestamp}
      - {name: dbt_valid_from, data_type: timestamp}
      - {name: dbt_valid_to, data_type: timestamp}
seeds:
  - name: countries
    columns:
      - name: code
        data_type: string
        data_tests: [{accepted_values: {arguments: {values: ["NO", PE]}}}]
      - {name: country, data_type: string}
