// The contract's schema beside the written one. Only the core's violations mark a row as wrong.

const FAULTS = new Map([
  ["MISSING_OUTPUT_FIELD", "Missing"],
  ["UNDECLARED_OUTPUT_COLUMN", "Undeclared"],
  ["OUTPUT_FIELD_TYPE_MISMATCH", "Wrong type"],
  ["OUTPUT_FIELD_NULLABILITY_MISMATCH", "May be null"],
  ["OUTPUT_COLUMN_ORDER_MISMATCH", "Wrong position"],
  ["OUTPUT_LOSSY_CAST", "Lossy cast"],
  ["DATA_QUALITY_VIOLATION", "Breaks a constraint"],
  ["RUNTIME_DATA_QUALITY_VIOLATION", "Bad rows"],
  ["RULE_SENSITIVE_FLOW_VIOLATION", "Sensitive"],
]);

/** Pairs fields with columns by name. Types nest at most 64 deep, which bounds the recursion. */
function pairColumns(prefix, fields, columns, faults) {
  const byName = groupBy(columns, (column) => string(column.name).toLowerCase());
  const unpaired = new Set(columns);
  const rows = fields.flatMap((declared) => {
    const path = prefix + declared.name;
    const alike = byName.get(string(declared.name).toLowerCase()) ?? [];
    const isMissing = faults.get(path)?.some((it) => it.type === "MISSING_OUTPUT_FIELD");
    const written = isMissing ? null : (alike.find((it) => it.name === declared.name) ?? alike[0]);
    unpaired.delete(written);
    const properties = list(declared.properties);
    const inner = properties.length > 0 ? list(written?.properties) : [];
    const nested = pairColumns(`${path}.`, properties, inner, faults);
    // The core does not look inside a column of the wrong type.
    const isWrong = faults.get(path)?.some((it) => it.type === "OUTPUT_FIELD_TYPE_MISMATCH");
    // The reports of earlier releases do not list the fields of a struct.
    const isSkipped = isWrong || (written != null && written.properties == null);
    return [
      { path, declared, written },
      ...nested.map((row) => ({ ...row, ...(isSkipped && { isSkipped }) })),
    ];
  });
  return [...rows, ...[...unpaired].map((written) => ({ path: prefix + written.name, written }))];
}

/** Adds what to say of a row, and its rank: violations, then other differences, then the rest. */
function judged(row, write, faults) {
  const { declared, written } = row;
  const found = faults.get(row.path) ?? [];
  if (found.length > 0) {
    const label = (it) =>
      (FAULTS.get(it.type) ?? "Breaks a rule") + (it.isWaived ? ", waived" : "");
    const tone = found.every((it) => it.isWaived) ? "warned" : "refused";
    return { ...row, rank: 0, tone, labels: [...new Set(found.map(label))] };
  }
  const plain = (rank, label) => ({ ...row, rank, labels: label ? [label] : [] });
  if (write.schema == null || list(write.declaredSchema).length === 0) return plain(2);
  if (row.isSkipped) return plain(2, "Not compared");
  if (!declared) return plain(1, "Not in contract");
  if (!written) return plain(1, "Not written");
  // The rows of its fields tell the rest.
  const isOpened = list(declared.properties).length > 0 && list(written.properties).length > 0;
  const isSame = (isOpened || declared.type === written.type) && (declared.nullable || !written.nullable);
  return plain(2, isSame ? "Matches" : "Accepted");
}

function schemaRow({ path, declared, written, rank, tone, labels }, keys) {
  const side = (column, ...notes) =>
    html(
      "td",
      {},
      column ? [folded(column.type), " ", quiet(notes.filter(Boolean).join(", "))] : quiet("—"),
    );
  const nulls = (column) => column?.nullable != null && (column.nullable ? "nullable" : "not null");
  return html(
    "tr",
    { class: tone },
    html("th", { scope: "row" }, code(path)),
    side(declared, nulls(declared), !declared?.required && "optional"),
    side(written, nulls(written), keys.has(path) && "partition"),
    html(
      "td",
      {},
      labels.map((label) => (rank < 2 ? chip(label, tone) : quiet(label))),
    ),
  );
}

function schemaSection(entry, write) {
  const size = 20;
  const waived = entry.waived.map((violation) => ({ ...violation, isWaived: true }));
  const found = [...entry.violations, ...waived].filter((it) => isAboutColumnOf(entry, write, it));
  const faults = groupBy(found, (violation) => violation.column);
  const fields = list(write.declaredSchema);
  const rows = pairColumns("", fields, list(write.schema), faults).map((row) =>
    judged(row, write, faults),
  );
  if (rows.length === 0) return null;
  if (rows.length > size) rows.sort((a, b) => a.rank - b.rank);
  const keys = new Set(list(write.partitionColumns));
  const view = paged(rows, {
    noun: "columns",
    size,
    words: (row) => [row.path, row.declared?.type, row.written?.type, row.labels],
    draw: (shown) =>
      table(
        ["Column", "Contract", "Write", "Result"],
        shown.map((row) => schemaRow(row, keys)),
      ),
  });
  const differences = rows.filter((row) => row.rank < 2).length;
  return section(
    "schema",
    ["Schema", differences > 0 && chip(counted(differences, "difference"))],
    view.element,
    write.schema == null && note("The engine does not state the columns of this write."),
    fields.length === 0 && note("No contract declares columns for this write."),
    rows.some((row) => row.labels.includes("Accepted")) &&
      note(
        "Accepted: they differ, with no violation. The plan can rule out nulls, and a bare type takes any size.",
      ),
  );
}
