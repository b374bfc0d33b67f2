id: rebuild
version: 1.0.0
scratch: [staged, /tmp/lake/warehouse/staged]
outputs:
  - name: totals
    location: totals
    schema:
      fields: [{name: id, type: long}]
  - {name: recent, location: recent, format: view}
  - {name: customers, location: customers, format: delta}
  - {name: copy, location: /tmp/lake/copy, format: parquet}
  - {name: ledger, location: db.APP.ledger}
