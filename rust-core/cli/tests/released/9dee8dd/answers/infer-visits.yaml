# Drafted by Invaract from what the job did. Read it before you enforce it.
#
# The job also needs these settings:
#   --invaract_trusted_steps=Audit,Upload
#     as the step `Audit` cannot be verified: its output reaches no known write, so it may be one itself
#     as the step `Upload` cannot be verified: its output reaches no known write, so it may be one itself
id: visits
version: "0.1.0"
status: draft

inputs:
  - name: access
    location: file:/tmp/lake/access.log
    format: text

outputs:
  - name: lake_visits
    location: file:/tmp/lake/visits
    format: parquet
    derivedFrom: [access]
    schema:
      fields:
        - {name: page, type: string, required: true, nullable: false}
        - {name: views, type: long, required: true, nullable: false}
        - {name: device, type: string, required: true, nullable: true}
  - name: sales_visits
    location: webshop.sales.visits
    format: bigquery
    saveMode: append
    derivedFrom: [access]
    schema:
      fields:
        - {name: page, type: json, required: true, nullable: false}
        - {name: area, type: geography, required: true, nullable: true}
