// Column lineage: sources on the left, written columns on the right, and a curve for each flow.

/** The height of a row, as in graphs.css. The curves are placed by it, without measuring. */
const ROW = 30;

const DERIVATIONS = new Map([
  ["Direct", "is a copy of"],
  ["Computed", "is computed from"],
  ["Opaque", "comes from code that cannot be analysed, and at least from"],
]);

/** Links each written column with its sources, and each source with the columns that it feeds. */
function lineageGraph(lineage) {
  const sources = new Map();
  return lineage.map(({ output, derivation, sensitivityTags, sources: from }) => {
    const node = { name: string(output), derivation, tags: list(sensitivityTags), isOutput: true };
    node.links = list(from).map(({ dataset, column }) => {
      const key = JSON.stringify([dataset, column]);
      if (!sources.has(key)) sources.set(key, { name: string(column), dataset, links: [] });
      sources.get(key).links.push(node);
      return sources.get(key);
    });
    return node;
  });
}

function describeFlow(node) {
  if (!node)
    return quiet("Choose a column to light its sources, or a source to light what it feeds.");
  const names = (nodes) => nodes.map((it, at) => [at > 0 && ", ", code(it.name)]);
  if (!node.isOutput)
    return [code(node.name), ` in ${string(node.dataset)} flows into `, names(node.links), "."];
  const tags = node.tags.length > 0 && [" Sensitivity: ", node.tags.map((tag) => chip(tag, "tag"))];
  if (node.links.length === 0) {
    const opaque = node.derivation === "Opaque";
    return [
      code(node.name),
      opaque ? " is of unknown origin." : " reads no column of a dataset.",
      tags,
    ];
  }
  const groups = [...groupBy(node.links, (source) => source.dataset)];
  const from = groups.map(([dataset, sources], at) => [
    at > 0 && "; ",
    names(sources),
    ` in ${string(dataset)}`,
  ]);
  return [
    code(node.name),
    ` ${DERIVATIONS.get(node.derivation) ?? "comes from"} `,
    from,
    ".",
    tags,
  ];
}

/** Draws `outputs` and their sources. `light(node)` marks a node and all that it is linked with. */
function drawLineage(outputs, location, faulty, choose) {
  const drawn = new Map();
  const heading = (name) => html("div", { class: "dataset", title: name }, shortName(name));
  const column = (node, row, ...badges) => {
    const name = html("code", { title: node.name }, node.name);
    const style = node.isOutput && faulty.has(node.name) ? "column faulty" : "column";
    const element = button([name, badges], () => choose(node), { class: style, tabindex: -1 });
    element.addEventListener("focus", () => rove(side(node), element));
    element.addEventListener("keydown", (event) => {
      const across = drawn.get(node.links.find((it) => drawn.has(it)))?.element;
      const moves = listMoves([...side(node).querySelectorAll("button")], element);
      moveFocus(event, { ...moves, [node.isOutput ? "ArrowLeft" : "ArrowRight"]: across });
    });
    drawn.set(node, { element, y: (row + 0.5) * ROW });
    return element;
  };

  const left = html("div", { class: "sources", role: "group", "aria-label": "Sources" });
  const right = html("div", { class: "outputs", role: "group", "aria-label": "Written columns" });
  const side = (node) => (node.isOutput ? right : left);
  let rows = 0;
  for (const [dataset, sources] of groupBy(
    new Set(outputs.flatMap((it) => it.links)),
    (it) => it.dataset,
  )) {
    const columns = sources.map((source, at) => column(source, rows + at + 1));
    fill(left, {}, [heading(dataset), columns]);
    rows += sources.length + 1;
  }
  const badges = (node) => [
    node.tags.map((tag) => chip(tag, "tag")),
    node.derivation !== "Direct" &&
      html(
        "span",
        { class: node.derivation === "Opaque" ? "chip warned" : "quiet" },
        string(node.derivation).toLowerCase(),
      ),
  ];
  fill(right, {}, [
    heading(location),
    outputs.map((node, at) => column(node, at + 1, badges(node))),
  ]);
  for (const group of [left, right]) rove(group, group.querySelector("button"));

  const curves = (node) =>
    node.links
      .filter((other) => drawn.has(other))
      .map((other) => (node.isOutput ? [other, node] : [node, other]).map((it) => drawn.get(it).y))
      .map(([from, to]) => `M0 ${from}C50 ${from} 50 ${to} 100 ${to}`)
      .join("");
  const height = Math.max(rows, outputs.length + 1) * ROW;
  const lit = svg("path", { class: "lit" });
  const flows = svg(
    "svg",
    { viewBox: `0 0 100 ${height}`, height, preserveAspectRatio: "none", "aria-hidden": "true" },
    outputs.map((node) =>
      svg("path", { d: curves(node), class: node.tags.length > 0 && "tagged" }),
    ),
    lit,
  );

  function light(chosen) {
    const linked = new Set(chosen?.links);
    for (const [node, { element }] of drawn) {
      element.setAttribute("aria-pressed", node === chosen);
      element.classList.toggle("lit", linked.has(node));
    }
    lit.setAttribute("d", drawn.has(chosen) ? curves(chosen) : "");
  }
  const focus = (node) => drawn.get(node).element.focus();
  return { element: html("div", { class: "lineage" }, left, flows, right), light, focus };
}

/** `trace(name)` chooses the written column of that name and moves to it. */
function lineageSection(entry, write) {
  const outputs = lineageGraph(lineageOf(write));
  if (outputs.length === 0) return null;
  const violations = entry.violations.filter((it) => isAboutColumnOf(entry, write, it));
  const faulty = new Set(violations.map((violation) => rootColumnOf(write, violation.column)));
  const detail = html("p", { class: "detail", "aria-live": "polite" });
  let [chosen, drawing] = [null, null];

  function choose(node) {
    chosen = node;
    drawing.light(node);
    refill(detail, describeFlow(node));
  }

  const view = paged(outputs, {
    noun: "lineage",
    size: 20,
    words: (it) => [
      it.name,
      it.tags,
      it.derivation,
      it.links.map((from) => [from.name, from.dataset]),
    ],
    draw(shown) {
      drawing = drawLineage(shown, write.location, faulty, (node) =>
        choose(node === chosen ? null : node),
      );
      drawing.light(chosen);
      return drawing.element;
    },
  });
  const first = outputs.find((node) => faulty.has(node.name));
  if (first) view.reveal(first);
  choose(first);

  function trace(name) {
    const node = outputs.find((it) => it.name === name);
    view.reveal(node);
    choose(node);
    drawing.focus(node);
  }
  return { element: section("lineage", "Lineage", view.element, detail), trace };
}
