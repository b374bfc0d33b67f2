# Drafted by Invaract from what the job did. Read it before you enforce it.
id: codes
version: "0.1.0"
status: draft

inputs:
  - name: once
    location: file:/tmp/lake/once
    format: orc
    schema:
      fields:
        - {name: id, type: long, required: true, nullable: true}

outputs:
  - name: codes
    location: default.codes
    format: parquet
    saveMode: append
    derivedFrom: [once]
    schema:
      fields:
        - {name: id, type: integer, required: true, nullable: true}
        - {name: code, type: varchar(10), required: true, nullable: true}
  - name: counts
    location: file:/tmp/lake/counts
    format: csv
    csv: {header: true}
    saveMode: error
    derivedFrom: []
    schema:
      fields:
        - {name: id, type: long, required: true, nullable: false}
  - name: daily
    location: file:/tmp/lake/daily/*
    format: parquet
    saveMode: overwrite
    partitionOverwriteMode: static
    derivedFrom: [once]
    schema:
      fields:
        - {name: id, type: long, required: true, nullable: true}
        - {name: amount, type: "decimal(2,1)", required: true, nullable: false}
        - {name: day, type: string, required: true, nullable: false, partitioned: true}
