// Puts the page together: the list of checks, and the one that the address names.

const titleOf = (entry) => entry.location ?? (entry.isWholeRun ? "The whole run" : "The job");
const toneOf = (entry) => (entry.isWaived ? "warned" : entry.outcome);

function labelOf({ lacksCheck, isWaived, outcome }) {
  if (lacksCheck) return "Written";
  return isWaived ? "Passed by a waiver" : OUTCOMES[outcome];
}

const LOST = "This page has no check at that address. Its run may not be among those that were merged.";

const UNENDED = "This run is still going, or was killed. Its later checks are not in the report.";

function explanationOf({ outcome, isWholeRun, lacksCheck }) {
  if (lacksCheck) return "This write completed. The report holds no check of it.";
  if (outcome === "warned")
    return "This failure was not enforced: the job was allowed to go on.";
  if (outcome === "unknown") return "The report is damaged, or redaction hid its verdict.";
  if (!isWholeRun || outcome === "incomplete") return null;
  return outcome === "unchecked"
    ? "This run checked no write."
    : "A check failed that is no longer in the report.";
}

function entryHeader(entry, write) {
  const { check, outcome } = entry;
  const explanation = explanationOf(entry);
  const isOnly = entry.writes.length === 1;
  return [
    html(
      "h2",
      { class: outcome },
      chip([mark(), labelOf(entry)], toneOf(entry)),
      html("span", {}, titleOf(entry)),
    ),
    terms("inline", [
      ["Contract", check.contract],
      ...(isOnly ? writeFacts(write) : []),
      ["Checked", timeOf(check.timestamp)],
    ]),
    explanation && html("p", { class: `notice ${outcome}` }, explanation),
    entry.run.report.ended === false && html("p", { class: "notice incomplete" }, UNENDED),
    omissions(entry.run),
  ];
}

const writeFacts = (write) => [
  ["Output", write.output],
  ["Operation", write.operation],
  ["Format", write.format],
  ["Save mode", write.saveMode !== write.operation && write.saveMode],
];

/** The sections that are about one write, with a menu if the check has several. */
function writesView(entry) {
  const { writes, violations } = entry;
  const body = html("div", { class: "of-write" });
  const facts = html("div");
  const option = (write, at) => html("option", { value: at }, write.location);
  const menu = html("select", { change: () => show(writes[menu.value]) }, writes.map(option));
  let [shown, lineage] = [null, null];

  function show(write) {
    shown = write;
    menu.value = writes.indexOf(write);
    lineage = lineageSection(entry, write);
    refill(facts, terms("inline", writeFacts(write)));
    refill(body, metricsSection(entry, write), schemaSection(entry, write), lineage?.element);
  }

  function trace(violation) {
    const has = (write) => rootColumnOf(write, violation.column) != null;
    const write = writes.find((it) => isAboutColumnOf(entry, it, violation) && has(it));
    if (!write) return null;
    return () => {
      if (write !== shown) show(write);
      lineage.trace(rootColumnOf(write, violation.column));
    };
  }

  const isFaulty = (write) => violations.some((it) => it.location === write.location);
  if (writes.length > 0) show(writes.find(isFaulty) ?? writes[0]);
  const label = html("label", {}, `One of ${writes.length} writes`, menu);
  return {
    elements: [writes.length > 1 && html("div", { class: "writes" }, label, facts), body],
    trace,
  };
}

function entryView(entry) {
  const writes = writesView(entry);
  const tone = entry.outcome === "warned" ? "warned" : "refused";
  return [
    entryHeader(entry, entry.writes[0]),
    violationsSection("violations", "Violations", entry, entry.violations, tone, writes.trace),
    violationsSection("waived", "Waived", entry, entry.waived, "warned", writes.trace),
    sentencesSection("put-back", "Data that the job had removed", entry.check.putBack),
    sentencesSection("removed", "What it removes", entry.check.removals),
    noticesSection(entry),
    policiesSection(entry),
    coverageSection(entry),
    writes.elements,
    qualitySection(entry),
    uncheckedSection(entry),
    planSection(entry),
    runSection(entry),
  ];
}

function entryLink(entry) {
  const { violations, waived, writes, check } = entry;
  const facts = [
    labelOf(entry),
    violations.length > 0 && counted(violations.length, "violation"),
    waived.length > 0 && `${waived.length} waived`,
    list(check.notices).length > 0 && counted(list(check.notices).length, "notice"),
    writes.length > 1 && counted(writes.length, "write"),
    violations.length + waived.length === 0 && timeOf(check.timestamp)?.slice(-12, -4),
  ];
  return html(
    "a",
    { href: `#${entry.id}`, class: toneOf(entry), title: titleOf(entry), tabindex: -1 },
    mark(),
    html("span", { class: "name" }, shortName(titleOf(entry))),
    quiet(facts.filter(Boolean).join(" · ")),
  );
}

/** `select(entry)` marks the entry that is on show. */
function navigation(entries) {
  const element = html("nav", { "aria-label": "Checks" });
  const links = () => [...element.querySelectorAll("a")];
  let current = null;

  function markCurrent(all) {
    const link = all.find((it) => it.hash === `#${current?.id}`);
    for (const it of all) fill(it, { "aria-current": String(it === link), tabindex: -1 }, []);
    rove(element, link ?? all[0]);
  }

  const view = paged(entries, {
    noun: "checks",
    size: 30,
    words: (it) => [
      [
        titleOf(it),
        labelOf(it),
        it.check.contract,
        it.run.name,
        it.run.job.runId,
        it.run.job.jobId,
      ],
      it.writes.map((write) => write.location),
      it.violations.length > 0 ? "failed" : "",
      it.waived.length > 0 ? "waived" : "",
      [...it.violations, ...it.waived].map(({ type, column, reason }) => [type, column, reason]),
      it.writes.map((write) => list(write.schema).map((column) => column.name)),
    ],
    draw(shown) {
      const group = ([run, own]) => [
        html(
          "p",
          { class: "run" },
          html("strong", {}, run.name),
          quiet(timeOf(run.job.startTimeMs)),
        ),
        own.map(entryLink),
      ];
      const all = html("div", {}, [...groupBy(shown, (entry) => entry.run)].map(group));
      markCurrent([...all.querySelectorAll("a")]);
      return all;
    },
  });
  element.append(view.element);
  element.addEventListener("keydown", (event) => {
    if (event.target.matches("a")) moveFocus(event, listMoves(links(), event.target));
  });
  element.addEventListener("focusin", ({ target }) => target.matches("a") && rove(element, target));

  function select(entry) {
    current = entry;
    if (entry) view.reveal(entry);
    markCurrent(links());
    const link = element.querySelector('[aria-current="true"]');
    const [own, frame] = [link, element].map((it) => it?.getBoundingClientRect());
    const bottom = Math.min(frame.bottom, innerHeight);
    // `scrollIntoView` would move the whole page too.
    if (own && (own.top < frame.top || own.bottom > bottom)) {
      element.scrollTop += own.top - (frame.top + bottom) / 2;
    }
  }
  return { element, select };
}

function start() {
  const { runs, fleet } = JSON.parse(document.getElementById("runs").textContent);
  const entries = entriesOf(runs);
  const main = html("main");
  const overview = fleet && fleetSection(fleet, entries);
  const nav = entries.length > 1 && navigation(entries);
  refill(document.getElementById("page"), nav && nav.element, main);
  offerThemes();
  if (runs.length === 1) {
    document.getElementById("subject").textContent = entries[0].run.name;
    document.title = document.title.replace(/Invaract$/, () => `${entries[0].run.name} · Invaract`);
  }

  function route() {
    const entry = location.hash ? entries.find(({ id }) => `#${id}` === location.hash) : entries[0];
    const lost = () => html("p", { class: "notice warned" }, LOST, " ", html("a", { href: "#" }, "Show the first check"));
    refill(main, overview, entry ? entryView(entry) : lost());
    if (nav) nav.select(entry);
    if (main.getBoundingClientRect().top < 0) main.scrollIntoView();
  }
  addEventListener("hashchange", route);
  route();
}

start();
