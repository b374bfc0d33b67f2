version: 2
sources:
  - name: raw
    tables:
      - name: orders
        columns:
          - {name: id, data_type: int}
          - {name: customer_id, data_type: int}
          - {name: amount, data_type: int}
          - {name: day, data_type: date}
      - name: customers
        columns:
          - {name: id, data_type: int}
          - {name: name, data_type: string}
          - {name: code, data_type: string}
