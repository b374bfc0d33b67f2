// The page of `invaract graph`: a list of datasets, a drawing, and what depends on the chosen column.

/** A larger graph is drawn only round the chosen dataset. */
const MOST_NODES = 120;

const graph = JSON.parse(document.getElementById("data").textContent);
link(graph);

const isJob = (node) => node.key.startsWith("j");
const before = (node) => (isJob(node) ? node.inputs.map((it) => graph.datasets[it.dataset]) : node.writers);
const after = (node) => (isJob(node) ? node.outputs.map((it) => graph.datasets[it]) : node.readers.map((it) => it.job));
const addressOf = (dataset, column) => `#${new URLSearchParams({ dataset: dataset.location, ...(column && { column }) })}`;
const clipped = (text, most) => (text.length > most ? `…${text.slice(1 - most)}` : text);

/** `lit` and then the nearest others, as many as fit. */
function nodesToDraw(lit) {
  const all = [...graph.datasets, ...graph.jobs];
  if (all.length <= MOST_NODES) return all;
  const near = new Set([...lit].slice(0, MOST_NODES));
  for (const node of near) {
    for (const next of [...before(node), ...after(node)]) if (near.size < MOST_NODES) near.add(next);
  }
  return [...near];
}

/** Each after those that it comes from. In a cycle, one edge is left out. */
function inOrder(nodes) {
  const [wanted, entered, ordered] = [new Set(nodes), new Set(), new Map()];
  const pending = [...nodes].reverse();
  while (pending.length > 0) {
    const node = pending.at(-1);
    if (entered.has(node)) {
      pending.pop();
      if (!ordered.has(node)) ordered.set(node, ordered.size);
    } else {
      entered.add(node);
      pending.push(...before(node).filter((it) => wanted.has(it) && !entered.has(it)));
    }
  }
  const inputsOf = (node, at) => [...new Set(before(node).map((it) => ordered.get(it)))].filter((it) => it < at);
  return [...ordered].map(([node, at]) => ({ node, inputs: inputsOf(node, at) }));
}

function drawing(chosen, lit) {
  const shown = inOrder(nodesToDraw(lit));
  const { left, width, height, places, edges } = layOut(shown);
  const isLit = ({ from, to }) => lit.has(shown[from].node) && lit.has(shown[to].node);
  const box = ({ node }, at) => {
    const [title, text] = isJob(node) ? [node.id, `${node.version} ${node.owner ?? ""}`] : [node.name, node.location];
    const tone = [isJob(node) ? "combine" : "read", node === chosen ? "chosen" : lit.has(node) && "found"];
    const target = isJob(node) ? graph.datasets[node.outputs[0]] : node;
    const transform = `translate(${places[at].x - NODE.width / 2} ${places[at].y})`;
    return svg(
      "a",
      { href: addressOf(target), class: ["step", ...tone].filter(Boolean).join(" "), transform },
      svg("title", {}, `${title}\n${text}`),
      svg("rect", { ...NODE, rx: isJob(node) ? 20 : 6 }),
      svg("text", { class: "kind", x: 14, y: 19 }, clipped(title, 34)),
      svg("text", { x: 14, y: 37 }, clipped(text, 34)),
    );
  };
  const whole = svg(
    "svg",
    { viewBox: `${left} 0 ${width} ${height}`, width, height, "aria-label": "Datasets and jobs" },
    edges.map((edge) => svg("path", { d: edge.path, class: isLit(edge) && "lit" })),
    shown.map(box),
  );
  const all = graph.datasets.length + graph.jobs.length;
  const part = shown.length < all && note(`These are the nearest ${shown.length} of ${numbers.format(all)} datasets and jobs.`);
  return section("graph", "Graph", html("div", { class: "plan" }, whole), part);
}

function columnsSection(dataset, chosen) {
  const item = ({ name, type, tags }) =>
    html(
      "a",
      { href: addressOf(dataset, name), class: "pick", title: type, "aria-current": String(name === chosen) },
      code(name),
      quiet(clipped(type, 24)),
      tags.map((tag) => chip(tag, "tag")),
    );
  const view = paged(dataset.columns, {
    noun: "columns",
    size: 60,
    words: (it) => [it.name, it.type, it.tags],
    draw: (shown) => html("div", { class: "picks" }, shown.map(item)),
  });
  const current = dataset.columns.find((it) => it.name === chosen);
  if (current) view.reveal(current);
  const hint = dataset.columns.length === 0 ? "No contract names its columns." : !chosen && "Choose a column to see what depends on it.";
  return section("columns", "Columns", view.element, hint && note(hint));
}

function stepRow({ job, dataset, column, isDeclared, flows, unseen, unmet }) {
  const place = (at, name) => {
    const target = graph.datasets[at];
    const own = target.columns.find((it) => it.name.toLowerCase() === name)?.name;
    return html("a", { href: addressOf(target, own) }, code(name ? `${target.name}.${own ?? name}` : target.name));
  };
  const isSure = column !== null && (isDeclared || flows.some((it) => it.isSeen));
  const cells = [
    [code(`${job.id}@${job.version}`), html("div", {}, quiet(job.file))],
    job.owner,
    [place(dataset.at, column), !isSure && [" ", quiet("perhaps")], unmet.map((it) => html("div", {}, chip("Unmet", "refused"), " ", prose(it.text)))],
    [
      flows.map(({ to, isSeen }) => html("div", {}, place(...to), " ", quiet(isSeen ? "seen in a run" : "by its name"))),
      unseen.map((it) => html("div", {}, place(it), " ", quiet("perhaps any column"))),
    ],
  ];
  return html(
    "tr",
    {},
    cells.map((cell) => html("td", {}, cell)),
  );
}

function dependentsSection(column, steps) {
  const view = paged(steps, {
    noun: "jobs",
    size: 20,
    words: ({ job, dataset }) => [job.id, job.owner, dataset.name],
    draw: (shown) => table(["Job", "Owner", "Reads", "Feeds"], shown.map(stepRow)),
  });
  const count = new Set(steps.map((it) => it.job)).size;
  const title = ["What depends on ", code(column), chip(counted(count, "job"))];
  return section("dependents", title, count > 0 ? view.element : note("No contract here reads it."));
}

function start() {
  const main = html("main");
  const item = (it) =>
    html("a", { href: addressOf(it), title: it.location }, html("span", { class: "name" }, it.name), quiet(clipped(it.location, 36)));
  const list = paged(graph.datasets, {
    noun: "datasets",
    size: 30,
    words: (it) => [it.name, it.location, it.writers.map((job) => [job.id, job.owner]), it.columns.map(({ name }) => name)],
    draw: (shown) => shown.map(item),
  });
  const nav = html("nav", { class: "datasets", "aria-label": "Datasets" }, list.element);
  refill(document.getElementById("page"), nav, main);
  offerThemes();

  function route() {
    const asked = new URLSearchParams(location.hash.slice(1));
    const named = graph.datasets.find((it) => it.location === asked.get("dataset"));
    const dataset = named ?? graph.datasets[0];
    const column = named?.columns.find((it) => it.name === asked.get("column"))?.name;
    const steps = column ? dependentsOf(graph.datasets, dataset, column) : [];
    const reached = (step) => [...step.flows.map(({ to }) => to[0]), ...step.unseen].map((it) => graph.datasets[it]);
    const lit = new Set([dataset, ...steps.flatMap((it) => [it.job, ...reached(it)])]);
    const isLost = asked.has("dataset") && (!named || (asked.has("column") && !column));
    const jobs = (all) => [...new Set(all)].map((it) => it.id).join(", ");
    list.reveal(dataset);
    for (const it of nav.querySelectorAll("a")) it.setAttribute("aria-current", it.title === dataset.location);
    refill(
      main,
      isLost && html("p", { class: "notice warned" }, "What this link names is not in the graph."),
      html("h2", {}, dataset.name),
      terms("inline", [
        ["Location", code(dataset.location)],
        ["Written by", jobs(dataset.writers)],
        ["Read by", jobs(after(dataset).slice(0, 20)) + (dataset.readers.length > 20 ? ", …" : "")],
      ]),
      columnsSection(dataset, column),
      column && dependentsSection(column, steps),
      drawing(dataset, lit),
    );
    const [frame, box] = [main.querySelector(".plan"), main.querySelector(".chosen")];
    const [outer, inner] = [frame, box].map((it) => it.getBoundingClientRect());
    frame.scrollBy(inner.left - outer.left - (outer.width - inner.width) / 2, inner.top - outer.top - 160);
    main.querySelector('.pick[aria-current="true"]')?.focus({ preventScroll: true });
  }
  addEventListener("hashchange", route);
  route();
}

start();
