# Drafted by Invaract from what the job did. Read it before you enforce it.
#
# - Statements that the gate refused are left out.
id: pipelines
version: "0.1.0"
status: draft

outputs:
  # The job wrote nothing that a contract can describe. A contract needs an output, so this names no place.
  - {name: nothing, location: "none://nothing"}
