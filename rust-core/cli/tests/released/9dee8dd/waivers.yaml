waivers:
  - contract: shop@1.10
    violation: OUTPUT_FIELD_TYPE_MISMATCH
    column: tiny
    location: '*typed'
    reason: The source sends text for now
    expires: 2999-01-31
  - contract: shop
    violation: RULE_DISALLOWED_UPDATE_COLUMN
    rule: allowed_update_columns
    reason: The ids were renumbered once
    expires: 2020-01-31
  - contract: '*'
    violation: UNVERIFIABLE_WRITE
    command: RestoreTableCommand
    reason: A bad load is rolled back
    expires: 2999-01-31
  - contract: visits
    violation: UNVERIFIABLE_WRITE
    step: Audit
    reason: It only logs
    expires: 2999-01-31
