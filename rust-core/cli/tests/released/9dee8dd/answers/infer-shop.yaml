# Drafted by Invaract from what the job did. Read it before you enforce it.
#
# The job also needs these settings:
#   spark.invaract.allowCommands=OptimizeTableCommand,org.apache.spark.sql.delta.commands.RestoreTableCommand
#     as RestoreTableCommand cannot be verified: RESTORE replaces the table's rows with old ones, with no query to check
#   spark.invaract.scratch=/tmp/lake/stage,/tmp/lake/warehouse/stage.db,stage
#
# - Statements that the gate refused are left out.
# - The job reads an RDD or a checkpoint, which cannot be an input, so spark.invaract.rejectUndeclaredInputs would refuse it.
id: shop
version: "0.1.0"
status: draft

inputs:
  - name: orders
    location: default.orders
    format: parquet
    schema:
      fields:
        - {name: id, type: long, required: true, nullable: true}
        - {name: email, type: string, required: true, nullable: true}
        - {name: amount, type: "decimal(12,2)", required: true, nullable: true}
        - {name: day, type: date, required: true, nullable: true}
  - name: rates
    location: file:/tmp/lake/rates
    format: csv
    csv: {delimiter: ";", header: true, nullValue: "null", timestampFormat: "yyyy-MM-dd HH:mm:ss"}
    schema:
      fields:
        - {name: id, type: long, required: true, nullable: true}
        - {name: rate, type: integer, required: true, nullable: true}

outputs:
  - name: customers
    location: default.customers
    format: delta
    saveMode: append
    derivedFrom: [orders]
    schema:
      fields:
        - {name: id, type: long, required: true, nullable: true}
        - {name: name, type: string, required: true, nullable: true}
        - {name: country, type: char(2), required: false, nullable: true}
        - {name: town, type: varchar(20), required: false, nullable: true}
  - name: retired
    location: default.retired
    format: parquet
    saveMode: overwrite
    derivedFrom: []
    schema:
      fields:
        - {name: id, type: long, required: true, nullable: true}
        - {name: day, type: integer, required: true, nullable: false, partitioned: true}
  - name: sampled
    location: default.sampled
    format: parquet
    saveMode: append
    derivedFrom: []
    schema:
      fields:
        - {name: id, type: long, required: true, nullable: true}
  - name: totals
    location: default.totals
    format: parquet
    saveMode: overwrite
    partitionOverwriteMode: dynamic
    derivedFrom: [orders, rates]
    schema:
      fields:
        - {name: id, type: long, required: true, nullable: false}
        - {name: total, type: "decimal(12,2)", required: true, nullable: false}
        - {name: day, type: date, required: true, nullable: false, partitioned: true}
  - name: a
    location: file:/tmp/lake/checked/a
    format: json
    saveMode: append
    derivedFrom: []
    schema:
      fields:
        - {name: id, type: long, required: true, nullable: false}
        - {name: cap, type: long, required: true, nullable: false}
        - {name: code, type: string, required: true, nullable: false}
        - {name: country, type: string, required: true, nullable: false}
  - name: export
    location: file:/tmp/lake/export
    format: csv
    csv: {delimiter: "|"}
    saveMode: error
    derivedFrom: []
    schema:
      fields:
        - {name: id, type: long, required: true, nullable: true}
  - name: once
    location: file:/tmp/lake/once
    format: orc
    saveMode: ignore
    derivedFrom: []
    schema:
      fields:
        - {name: id, type: long, required: true, nullable: true}
  - name: typed
    location: file:/tmp/lake/typed
    format: parquet
    saveMode: error
    derivedFrom: []
    schema:
      fields:
        - {name: tiny, type: string, required: true, nullable: false}
        - {name: small, type: short, required: true, nullable: false}
        - {name: whole, type: integer, required: true, nullable: false}
        - {name: single, type: float, required: true, nullable: false}
        - {name: wide, type: double, required: true, nullable: false}
        - {name: exact, type: "decimal(2,1)", required: true, nullable: false}
        - {name: flag, type: boolean, required: true, nullable: false}
        - {name: at, type: timestamp, required: true, nullable: false}
        - {name: local, type: timestamp_ntz, required: true, nullable: false}
        - {name: clock, type: time(6), required: true, nullable: false}
        - {name: bytes, type: binary, required: true, nullable: false}
        - {name: span, type: "interval day to second", required: true, nullable: false}
        - {name: loose, type: variant, required: true, nullable: false}
        - {name: list, type: array<long>, required: true, nullable: false}
        - {name: pairs, type: "map<string,long>", required: true, nullable: false}
        - name: address
          type: struct
          required: true
          nullable: false
          properties:
            - {name: zip, type: string, required: true, nullable: false}
        - {name: alias_1, type: byte, required: true, nullable: false}
  - name: ledger
    location: jdbc:derby:memory:lake/ledger
    format: jdbc
    derivedFrom: []
    schema:
      fields:
        - {name: id, type: long, required: true, nullable: true}
