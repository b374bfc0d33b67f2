// The table of `invaract status`, on a page of several runs.

const READINESS = new Map([
  ["enforced", ["Enforced", "passed"]],
  ["ready", ["Ready", "passed"]],
  ["notReady", ["Not ready", "warned"]],
]);

function applicationRow(application, entries) {
  const { name, runs, lastRun, mode, verdicts, expiring, readiness } = application;
  const entry = entries.find(({ run }) => run.job.runId === lastRun.runId);
  const due = ({ kind, of, lastDay, hasExpired, reason }) =>
    html("div", { title: reason }, chip(lastDay, hasExpired ? "refused" : "warned"), ` ${kind} of ${of}`);
  const cells = [
    entry ? html("a", { href: `#${entry.id}` }, name) : name,
    numbers.format(runs),
    `${lastRun.started} UTC`,
    mode,
    verdicts.failed > 0 ? chip(verdicts.summary, "refused") : verdicts.summary,
    expiring.map(due),
    [chip(...READINESS.get(readiness.state)), " ", quiet(readiness.reason)],
  ];
  return html(
    "tr",
    {},
    cells.map((cell) => html("td", {}, cell)),
  );
}

function fleetSection({ applications, unreportedContracts }, entries) {
  const headings = ["Application", "Runs", "Last run", "Mode", "Checks", "Expiring", "Ready to enforce"];
  const rows = paged(applications, {
    noun: "applications",
    size: 15,
    words: (it) => [it.name, it.mode, it.contracts, it.verdicts.summary, READINESS.get(it.readiness.state)[0]],
    draw: (shown) =>
      table(
        headings,
        shown.map((it) => applicationRow(it, entries)),
      ),
  });
  const item = ({ contract, file, owner }) =>
    html("li", {}, code(contract), " ", quiet(file, owner && `, owner: ${owner}`));
  const unreported = paged(unreportedContracts ?? [], {
    noun: "contracts",
    size: 15,
    words: (it) => [it.contract, it.file, it.owner],
    draw: (shown) => html("ul", {}, shown.map(item)),
  });
  const summary = html("summary", {}, `${counted(applications.length, "application")}`);
  const gaps = unreportedContracts?.length > 0 && [
    note("No run has reported on these contracts, so their jobs may be ungated:"),
    unreported.element,
  ];
  const details = html("details", { id: "fleet", class: "card", open: !location.hash && "" }, summary, rows.element, gaps);
  // A check that is chosen would otherwise lie below the table, out of sight.
  addEventListener("hashchange", () => details.removeAttribute("open"));
  return details;
}
