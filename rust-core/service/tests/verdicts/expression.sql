-- given
CREATE TABLE people (id BIGINT, email STRING) USING parquet
CREATE TABLE orders (id BIGINT, amount INT) USING parquet
CREATE TABLE ledger (id BIGINT, amount INT) USING parquet
CREATE TABLE totals (id BIGINT, amount INT) USING parquet
CREATE TABLE sandbox_ids (id BIGINT) USING parquet
CREATE TABLE staged (id BIGINT, x STRING) USING parquet

-- contract
inputs: [{name: people, location: $DB.people, type: SOURCE, schema: {fields: [{name: email, type: string, sensitivityTags: [PII]}]}}]
outputs:
  - {name: out, location: $DIR/out/*, derivedFrom: [], schema: {fields: [{name: contact, type: string, sensitivityTags: [pii]}]}}
  - {name: totals, location: $DB.totals, derivedFrom: []}
rules:
  - type: expression
    id: no-floats
    expression: >-
      write.columns.all(c,
      !c.name.matches('(?i)(amount|price)$') || !(c.type in ['float', 'double']))
    message: Store money as a decimal

-- refused RULE_EXPRESSION_VIOLATION
$WRITE SELECT CAST(amount AS {DOUBLE|DECIMAL(12,2)}) AS net_amount FROM orders

-- contract
inputs: [{name: people, location: $DB.people, type: SOURCE, schema: {fields: [{name: email, type: string, sensitivityTags: [PII]}]}}]
outputs:
  - {name: out, location: $DIR/out/*, derivedFrom: [], schema: {fields: [{name: contact, type: string, sensitivityTags: [pii]}]}}
  - {name: totals, location: $DB.totals, derivedFrom: []}
rules:
  - type: expression
    id: tags-are-declared
    expression: >-
      write.columns.all(c, c.tags.all(t, t in c.declaredTags))
    message: Declare the sensitivity tags of each column that gets a tagged value

-- refused RULE_EXPRESSION_VIOLATION
$WRITE SELECT lower(email) AS {note|contact} FROM people

-- contract
inputs: [{name: people, location: $DB.people, type: SOURCE, schema: {fields: [{name: email, type: string, sensitivityTags: [PII]}]}}]
outputs:
  - {name: out, location: $DIR/out/*, derivedFrom: [], schema: {fields: [{name: contact, type: string, sensitivityTags: [pii]}]}}
  - {name: totals, location: $DB.totals, derivedFrom: []}
rules:
  - type: expression
    id: no-sandbox-sources
    expression: >-
      write.reads.all(r, !r.location.contains('sandbox'))
    message: Production data cannot come from a sandbox

-- refused RULE_EXPRESSION_VIOLATION
$WRITE SELECT id FROM orders WHERE id IN (SELECT id FROM {sandbox_ids|people})

-- contract
inputs: [{name: people, location: $DB.people, type: SOURCE, schema: {fields: [{name: email, type: string, sensitivityTags: [PII]}]}}]
outputs:
  - {name: out, location: $DIR/out/*, derivedFrom: [], schema: {fields: [{name: contact, type: string, sensitivityTags: [pii]}]}}
  - {name: totals, location: $DB.totals, derivedFrom: []}
rules:
  - type: expression
    id: partitioned-overwrites
    expression: >-
      write.mode != 'overwrite' || size(write.partitionColumns) > 0
    message: Append, or partition the table

-- refused RULE_EXPRESSION_VIOLATION
INSERT {OVERWRITE|INTO} totals SELECT id, amount FROM orders

-- contract
inputs: [{name: people, location: $DB.people, type: SOURCE, schema: {fields: [{name: email, type: string, sensitivityTags: [PII]}]}}]
outputs:
  - {name: out, location: $DIR/out/*, derivedFrom: [], schema: {fields: [{name: contact, type: string, sensitivityTags: [pii]}]}}
  - {name: totals, location: $DB.totals, derivedFrom: []}
rules:
  - type: expression
    id: amount-from-ledger
    expression: >-
      has(job.attributes.team) && job.attributes.team == 'finance' ||
      write.columns.filter(c, c.name == 'amount').all(c,
      c.sources.all(s, s.dataset.endsWith('.ledger')))
    message: Take the amount from the ledger

-- refused RULE_EXPRESSION_VIOLATION
$WRITE SELECT {o|l}.amount FROM orders o JOIN ledger l USING (id)

-- contract jobAttributes=team=finance
inputs: [{name: people, location: $DB.people, type: SOURCE, schema: {fields: [{name: email, type: string, sensitivityTags: [PII]}]}}]
outputs:
  - {name: out, location: $DIR/out/*, derivedFrom: [], schema: {fields: [{name: contact, type: string, sensitivityTags: [pii]}]}}
  - {name: totals, location: $DB.totals, derivedFrom: []}
rules:
  - type: expression
    id: amount-from-ledger
    expression: >-
      has(job.attributes.team) && job.attributes.team == 'finance' ||
      write.columns.filter(c, c.name == 'amount').all(c,
      c.sources.all(s, s.dataset.endsWith('.ledger')))
    message: Take the amount from the ledger

-- passed
$WRITE SELECT amount FROM orders

-- contract scratch=$DB.staged
inputs: [{name: people, location: $DB.people, type: SOURCE, schema: {fields: [{name: email, type: string, sensitivityTags: [PII]}]}}]
outputs:
  - {name: out, location: $DIR/out/*, derivedFrom: [], schema: {fields: [{name: contact, type: string, sensitivityTags: [pii]}]}}
  - {name: totals, location: $DB.totals, derivedFrom: []}
rules:
  - type: expression
    id: tags-are-declared
    expression: >-
      write.columns.all(c, c.tags.all(t, t in c.declaredTags))
    message: Declare the sensitivity tags of each column that gets a tagged value

-- passed
INSERT OVERWRITE staged SELECT id, email FROM people

-- refused RULE_EXPRESSION_VIOLATION
$WRITE SELECT {x|id} AS note FROM staged

-- contract jobId=nightly
inputs: [{name: people, location: $DB.people, type: SOURCE, schema: {fields: [{name: email, type: string, sensitivityTags: [PII]}]}}]
outputs:
  - {name: out, location: $DIR/out/*, derivedFrom: [], schema: {fields: [{name: contact, type: string, sensitivityTags: [pii]}]}}
  - {name: totals, location: $DB.totals, derivedFrom: []}
rules:
  - {type: expression, id: write, message: Wrong, expression: "[write.output, write.format, write.mode, write.operation] == ['out', 'parquet', 'overwrite', 'overwrite']"}
  - {type: expression, id: location, message: Wrong, expression: "write.location.endsWith('/out/a')"}
  - {type: expression, id: inputs, message: Wrong, expression: "write.inputs.map(i, [i.name, i.type, i.location.endsWith('.people')]) == [['people', 'SOURCE', true]]"}
  - {type: expression, id: reads, message: Wrong, expression: "write.reads.map(r, r.format) == ['parquet']"}
  - {type: expression, id: job, message: Wrong, expression: "job.engine == 'spark' && job.id == 'nightly' && job.app != '' && has(job.name) && has(job.user)"}
  - {type: expression, id: contract, message: Wrong, expression: "contract.outputs.map(o, o.name) == ['out', 'totals'] && 'job' in contract.rules"}
  - {type: expression, id: columns, message: Wrong, expression: "write.columns.map(c, [c.name, c.type, c.declared]) == [['contact', 'string', true], ['n', 'integer', false]]"}
  - {type: expression, id: nullable, message: Wrong, expression: "write.columns.map(c, c.nullable) == [true, true]"}
  - {type: expression, id: lineage, message: Wrong, expression: "write.columns.map(c, [c.derivation, c.sources.map(s, s.column)]) == [['computed', ['email']], ['constant', []]]"}

-- refused RULE_EXPRESSION_VIOLATION
$WRITE SELECT {email|lower(email)} AS contact, 1 AS n FROM people

-- contract
inputs: [{name: people, location: $DB.people, type: SOURCE, schema: {fields: [{name: email, type: string, sensitivityTags: [PII]}]}}]
outputs:
  - {name: out, location: $DIR/out/*, derivedFrom: [], schema: {fields: [{name: contact, type: string, sensitivityTags: [pii]}]}}
  - {name: totals, location: $DB.totals, derivedFrom: []}
rules:
  - type: expression
    id: second
    expression: >-
      write.columns[1].nullable
    message: The second column takes nulls

-- refused RULE_EXPRESSION_VIOLATION
$WRITE SELECT id{|, amount} FROM orders
