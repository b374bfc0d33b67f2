// What a check found: violations, waivers, notices, data quality, and what it did not check.

function violationCard(entry, violation, tone, trace) {
  const { type, message, remediation, expected, actual, line, rule, reason, expires } = violation;
  const file = entry.check.contractFile;
  const place = line != null && code(file == null ? `line ${line}` : `${file}:${line}`);
  const isElsewhere = violation.location != null && violation.location !== entry.location;
  const follow = trace(violation);
  return html(
    "article",
    { class: `violation ${tone}` },
    html("header", {}, html("h4", {}, type), quiet(place)),
    html("p", { class: "message" }, prose(message)),
    terms("comparison", [
      ["Expected", expected != null && folded(expected)],
      ["Actual", actual != null && folded(actual)],
    ]),
    terms("rows", [
      ["Waived because", reason],
      ["Waiver expires", expires],
      ["Location", (isElsewhere || entry.writes.length > 1) && violation.location],
      ["Step", violation.step != null && code(violation.step)],
      ["Rule", rule != null && code(rule)],
      ["Fix", remediation != null && prose(remediation)],
    ]),
    follow && button(["Trace ", code(violation.column)], follow, { class: "link" }),
  );
}

/** `trace(violation)` gives the action that shows its column's lineage, if there is one. */
function violationsSection(id, title, entry, violations, tone, trace) {
  if (violations.length === 0) return null;
  const view = paged(violations, {
    noun: title.toLowerCase(),
    size: 10,
    words: (it) => [it.type, it.message, it.column, it.location, it.reason],
    draw: (shown) => shown.map((violation) => violationCard(entry, violation, tone, trace)),
  });
  return section(id, [title, chip(numbers.format(violations.length), tone)], view.element);
}

function sentencesSection(id, title, sentences) {
  const items = list(sentences).map((it) => html("li", {}, prose(it)));
  return items.length > 0 && section(id, title, html("ul", {}, items));
}

function noticesSection({ check }) {
  const notices = list(check.notices);
  if (notices.length === 0) return null;
  const view = paged(notices, {
    noun: "notices",
    size: 20,
    words: (it) => [it.message, ...list(it.columns)],
    draw: (shown) =>
      html(
        "ul",
        {},
        shown.map((it) => html("li", {}, prose(it.message))),
      ),
  });
  return section("notices", ["Notices", chip(numbers.format(notices.length))], view.element);
}

function policiesSection({ check }) {
  const notices = list(check.policyNotices);
  const standing = ({ exemption, reviewBy }) =>
    exemption == null
      ? chip("Warns", "warned")
      : [chip(reviewBy ? `Exempt until ${reviewBy}` : "Exempt"), " ", quiet(exemption)];
  const view = paged(notices, {
    noun: "policies",
    size: 20,
    words: (it) => [it.message, it.exemption],
    draw: (shown) =>
      html(
        "ul",
        {},
        shown.map((it) => html("li", {}, prose(it.message), " ", standing(it))),
      ),
  });
  const title = ["Policies", chip(numbers.format(notices.length))];
  return notices.length > 0 && section("policies", title, view.element);
}

/** The worst comes first. */
const QUALITY = new Map([
  ["Violated", ["Violated", "refused", "No value that the column can take satisfies it"]],
  ["NotGuaranteed", ["Not guaranteed", "warned", "The plan allows values that break it"]],
  ["NotStaticallyVerifiable", ["Not verifiable", "unknown", "The plan cannot tell"]],
  ["Guaranteed", ["Guaranteed", "passed", "The plan proves it"]],
]);

function qualitySection({ check }) {
  const rank = ({ verdict }) => [...QUALITY.keys()].indexOf(verdict);
  const verdicts = list(check.dataQuality).sort((a, b) => rank(a) - rank(b));
  if (verdicts.length === 0) return null;
  const row = ({ field, constraint, verdict }) => {
    const [label, tone, meaning] = QUALITY.get(verdict) ?? [verdict, "unknown"];
    const cells = [code(field), code(constraint), [chip(label, tone), " ", quiet(meaning)]];
    return html(
      "tr",
      {},
      cells.map((cell) => html("td", {}, cell)),
    );
  };
  const view = paged(verdicts, {
    noun: "constraints",
    size: 20,
    words: (it) => [it.field, it.constraint, it.verdict, QUALITY.get(it.verdict)?.[0]],
    draw: (shown) => table(["Column", "Constraint", "Verdict"], shown.map(row)),
  });
  return section("quality", "Data quality", view.element);
}

const COLUMNS_CHECKED = new Map([
  ["SUBMISSION", ["Schema", "passed"]],
  ["RUN_TIME", ["Each row", "passed"]],
  ["NEVER", ["No columns", "warned"]],
]);

function coverageSection({ check }) {
  const writes = list(check.coverage);
  if (writes.length === 0) return null;
  const row = ({ output, step, columns, summary }) => {
    const [label, tone] = COLUMNS_CHECKED.get(columns) ?? [columns, "unknown"];
    const cells = [code(output), code(step), [chip(label, tone), " ", quiet(summary)]];
    return html(
      "tr",
      {},
      cells.map((cell) => html("td", {}, cell)),
    );
  };
  const view = paged(writes, {
    noun: "writes",
    size: 20,
    words: (it) => [it.output, it.step, it.summary],
    draw: (shown) => table(["Output", "Step", "Checked"], shown.map(row)),
  });
  return section("coverage", "How much was checked", view.element);
}

function uncheckedSection({ check }) {
  const clauses = list(check.unchecked);
  if (clauses.length === 0) return null;
  const view = paged(clauses, {
    noun: "clauses",
    size: 20,
    words: (clause) => [clause],
    draw: (shown) =>
      html(
        "ul",
        {},
        shown.map((clause) => html("li", {}, prose(clause))),
      ),
  });
  return section(
    "not-checked",
    ["Not checked", chip(numbers.format(clauses.length))],
    view.element,
  );
}
