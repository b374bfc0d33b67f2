// Turns the embedded runs into entries: one for each thing that the page can show.

/** The worst comes first. */
const OUTCOMES = {
  refused: "Refused",
  failed: "Failed",
  warned: "Not enforced",
  unknown: "Verdict unknown",
  incomplete: "Incomplete",
  passed: "Passed",
  unchecked: "Nothing checked",
};

const RANKS = Object.keys(OUTCOMES);

/** A pass that needed a waiver comes before the other passes. */
const rankOf = ({ outcome, isWaived }) => 2 * RANKS.indexOf(outcome) - (isWaived ? 1 : 0);
const worstFirst = (a, b) => rankOf(a) - rankOf(b);

// A report may be redacted, or come from another version, so no value is sure to be there.
const list = (value) => (Array.isArray(value) ? value.filter((item) => item != null) : []);
const string = (value) => String(value ?? "");

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function entryOf(run, id, outcome, check) {
  const writes = list(check.writes).map((write) => ({ ...write, completed: [] }));
  const [violations, waived] = [list(check.violations), list(check.waived)];
  const faulty = writes.find((write) => violations.some((it) => it.location === write.location));
  return {
    run,
    id: encodeURIComponent(string(id).toWellFormed()),
    outcome,
    check,
    writes,
    location: (writes.length > 1 ? faulty?.location : null) ?? check.location ?? writes[0]?.location,
    violations,
    waived,
    isWaived: outcome === "passed" && waived.length > 0,
  };
}

function entriesOfRun({ outcome, report, checks, completed }) {
  const job = report.job ?? {};
  const name = job.name ?? job.jobId ?? timeOf(job.startTimeMs) ?? job.runId ?? "Unnamed run";
  const run = { outcome, report, job, name };
  const entries = checks.map((it) => entryOf(run, `check-${it.check.writeKey}`, it.outcome, it.check));
  run.isWaived = outcome === "passed" && entries.some((entry) => entry.isWaived);
  const byKey = groupBy(entries, (entry) => entry.check.writeKey);
  completed.forEach(({ write: done, snapshotId }) => {
    const planned = (byKey.get(done.writeKey) ?? []).flatMap((entry) => entry.writes);
    let write = planned.find((it) => it.location === done.location);
    if (!write && planned.length === 1) write = planned[0];
    if (!write) {
      const check = { writes: [{ location: done.location }] };
      const entry = { ...entryOf(run, `write-${done.writeKey}`, "unchecked", check), lacksCheck: true };
      entries.push(entry);
      byKey.set(done.writeKey, [...(byKey.get(done.writeKey) ?? []), entry]);
      write = entry.writes[0];
    }
    write.completed.push({ ...done, snapshotId });
  });
  if (!entries.some((entry) => entry.outcome === outcome)) {
    entries.push({ ...entryOf(run, `run-${job.runId}`, outcome, {}), isWholeRun: true });
  }
  return entries.sort(worstFirst);
}

/** Runs with failures come first, and then the newest. */
function entriesOf(runs) {
  const started = (run) => Number(run.job.startTimeMs) || 0;
  const order = ([{ run: a }], [{ run: b }]) => worstFirst(a, b) || started(b) - started(a);
  const entries = runs.map(entriesOfRun).sort(order).flat();
  // An address rests on a check's own key, so that it outlasts a merge. Two copies of a run share those.
  for (const [, ...twins] of groupBy(entries, (entry) => entry.id).values()) {
    twins.forEach((entry, at) => (entry.id += `-${at + 2}`));
  }
  return entries;
}

/** Whether a violation is about a column of this write, and not one of an input. */
function isAboutColumnOf(entry, write, violation) {
  const isHere = entry.writes.length === 1 || violation.location === write.location;
  return isHere && violation.column != null && !string(violation.type).includes("INPUT");
}

function lineageOf(write) {
  const planned = list(write.lineage);
  return planned.length > 0 ? planned : list(write.completed.at(-1)?.lineage);
}

/** The written column that `path` is or lies in. A contract may spell it in another case. */
function rootColumnOf(write, path) {
  const names = lineageOf(write).map((it) => string(it.output));
  const holds = (name) => `${path}.`.toLowerCase().startsWith(`${name}.`.toLowerCase());
  return names.find((it) => it === path) ?? names.filter(holds).sort((a, b) => b.length - a.length)[0];
}

/** The end of a location, which tells most about it. */
function shortName(location) {
  const segments = string(location).split("/").filter(Boolean);
  return segments.length > 3 ? `…/${segments.slice(-2).join("/")}` : string(location);
}

function timeOf(milliseconds) {
  const date = new Date(milliseconds ?? NaN);
  return Number.isNaN(date.getTime()) ? null : date.toISOString().replace(/T(.*)\..*/, " $1 UTC");
}
