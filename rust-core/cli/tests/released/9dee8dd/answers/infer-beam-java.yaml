# Drafted by Invaract from what the job did. Read it before you enforce it.
#
# - Statements that the gate refused are left out.
# - `out` has no schema, as Beam does not state its columns.
id: pipelines
version: "0.1.0"
status: draft

inputs:
  - name: in
    location: file:/lake/in/*
    format: text

outputs:
  - name: out
    location: file:/lake/out
    format: text
    derivedFrom: [in]
