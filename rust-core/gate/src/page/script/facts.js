// Plain facts: a write's metrics, and the run's identity and settings.

function sizeOf(bytes) {
  const units = ["B", "kB", "MB", "GB", "TB", "PB"];
  let [size, unit] = [bytes, 0];
  for (; size >= 999.5 && unit < units.length - 1; unit += 1) size /= 1000;
  return `${Number(size.toPrecision(3))} ${units[unit]}`;
}

function durationOf(milliseconds) {
  const seconds = Math.round(milliseconds / 1000);
  if (milliseconds < 1000) return `${milliseconds} ms`;
  if (seconds < 60) return `${(milliseconds / 1000).toFixed(1)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds % 3600) / 60)} min`;
}

function metricsSection({ outcome, run }, { completed }) {
  if (completed.length === 0) {
    const why = "No end of this write is on record. It may have failed, or may still be running.";
    const isDue = outcome === "passed" && run.job.engine === "spark";
    return isDue ? html("p", { class: "notice" }, why) : null;
  }
  // A sum that lacks one of its parts would be wrong, so it is unknown too.
  const total = (name, show) => {
    const values = completed.map((it) => it.metrics?.[name]);
    return values.every(Number.isFinite) ? show(values.reduce((a, b) => a + b)) : quiet("unknown");
  };
  const last = completed.at(-1);
  const tiles = terms("tiles", [
    ["Rows", total("rowCount", numbers.format)],
    ["Size", total("bytesWritten", sizeOf)],
    ["Files", total("fileCount", numbers.format)],
    ["Duration", total("durationMs", durationOf)],
    ["Delta version", last.metrics?.deltaVersion],
    ["Iceberg snapshot", last.snapshotId != null && code(last.snapshotId)],
  ]);
  const several = `Totals of the ${counted(completed.length, "completed write")} in the report.`;
  return section("metrics", "Metrics", tiles, completed.length > 1 && note(several));
}

function omissions({ report }) {
  const parts = [
    [report.omittedChecks, "older check"],
    [report.omittedWrites, "older write"],
  ]
    .filter(([count]) => count > 0)
    .map(([count, noun]) => counted(count, noun));
  const message = `To bound its size, this run's report leaves out ${parts.join(" and ")}.`;
  return parts.length > 0 && html("p", { class: "notice" }, message);
}

const publishedFacts = ({ id, version, digest, isLastGoodCopy }) => [
  `${id}@${version} `,
  code(digest),
  isLastGoodCopy && [" ", chip("The last good copy", "warned")],
];

const overrideFacts = ({ setting, given, used, by }) => [
  code(`${setting}=${given}`),
  " became ",
  used ? code(used) : "its default",
  ", by ",
  code(by),
];

function runSection({ run: { job, report }, check }) {
  const show = (value) => code(typeof value === "string" ? value : JSON.stringify(value));
  const isSet = ([, value]) => value != null && !["[]", "{}"].includes(JSON.stringify(value));
  const pairs = (object) =>
    Object.entries(object ?? {})
      .filter(isSet)
      .map(([name, value]) => [name, show(value)]);
  const facts = terms("facts", [
    ["Name", job.name],
    ["Engine", [job.engine, job.engineVersion].filter(Boolean).join(" ")],
    ["Started", timeOf(job.startTimeMs)],
    ["User", check.user ?? job.user],
    ["Job id", job.jobId != null && code(job.jobId)],
    ["Run id", job.runId != null && code(job.runId)],
    ["Write key", check.writeKey != null && code(check.writeKey)],
    ["Contract file", check.contractFile != null && code(check.contractFile)],
    ["Published", report.published && publishedFacts(report.published)],
    ...list(report.policies).map((file) => ["Policy", code(file)]),
    ...list(report.overrides).map((it) => ["Overridden", overrideFacts(it)]),
    ...pairs(job.attributes),
  ]);
  const settings = terms("facts", pairs(report.settings));
  const more = settings && html("details", {}, html("summary", {}, "Settings"), settings);
  return facts && section("run", "Run", facts, more);
}
