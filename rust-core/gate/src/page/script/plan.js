// The plan as a drawn graph, from the reads at the top to the writes at the bottom.

const STEP_STYLES = new Map([
  ["Read", "read"],
  ["Write", "write"],
  ["Join", "combine"],
  ["Clause", "group"],
  ["Set", "combine"],
  ["Aggregate", "group"],
  ["Window", "group"],
  ["Unknown", "opaque"],
]);

/** The plan's nodes, and after them one for each write. */
function stepsOf({ check, writes }) {
  const plan = list(check.plan);
  const before = (inputs, end) =>
    [...new Set(list(inputs))].filter((at) => Number.isInteger(at) && at >= 0 && at < end);
  const steps = plan.map(({ kind, text, inputs }, at) => ({
    kind,
    text: string(text),
    inputs: before(inputs, at),
  }));
  const ends = writes.map(({ location, operation, planNode }) => ({
    kind: "Write",
    text: `Write ${string(location)} (${string(operation)})`,
    inputs: before([planNode], plan.length),
  }));
  return steps.length === 0 ? [] : [...steps, ...ends];
}

/** Cuts a text to the width of `cells` narrow characters. */
function clipped(text, cells) {
  let kept = "";
  for (const character of text) {
    cells -= character.codePointAt(0) >= 0x2e80 ? 2 : 1;
    if (cells < 0) return `${kept}…`;
    kept += character;
  }
  return kept;
}

/** The two lines of a step's box. */
function captionOf({ kind, text }) {
  const [, title, rest] = /^(WHEN (?:NOT )?MATCHED(?: BY SOURCE)?|\w+ join|Local values|\S*)\s*(.*)$/s.exec(text);
  if (kind !== "Read" && kind !== "Write") return [title, rest];
  const [, place, how] = /^(.*?)(?: \((\w+)\))?$/s.exec(rest);
  return [how ? `${title} · ${how}` : title, shortName(place)];
}

function drawStep(step, { x, y }, outcome) {
  const [title, rest] = captionOf(step);
  const { width, height } = NODE;
  const attributes = {
    class: `step ${STEP_STYLES.get(step.kind) ?? ""} ${step.kind === "Write" ? outcome : ""}`,
    transform: `translate(${x - width / 2} ${y})`,
    role: "button",
    tabindex: -1,
    "aria-label": step.text,
  };
  return svg(
    "g",
    attributes,
    svg("title", {}, step.text),
    svg("rect", { width, height, rx: 8 }),
    svg("text", { x: 12, y: 19, class: "kind" }, clipped(title, 33)),
    svg("text", { x: 12, y: 37 }, clipped(rest, 33)),
  );
}

/** Lets a mouse drag the drawing about. Fingers and wheels already scroll it. */
function allowDragging(frame) {
  frame.addEventListener("pointermove", (event) => {
    if (event.pointerType === "mouse" && event.buttons === 1 && event.target !== frame) {
      frame.scrollBy(-event.movementX, -event.movementY);
    }
  });
}

function drawPlan(steps, outcome) {
  const { left, width, height, places, edges } = layOut(steps);
  const boxes = steps.map((step, at) => drawStep(step, places[at], outcome));
  const lit = svg("path", { class: "lit" });
  const drawing = svg(
    "svg",
    {
      viewBox: `${left} 0 ${width} ${height}`,
      width,
      height,
      role: "group",
      "aria-label": "Steps",
    },
    edges.map(({ path }) => svg("path", { d: path })),
    lit,
    boxes,
  );
  const frame = html("div", { class: "plan", tabindex: -1 }, drawing);
  const detail = html(
    "p",
    { class: "detail" },
    quiet("Choose a step to read all of it. The arrow keys follow the edges."),
  );
  const status = html("span", { class: "quiet", role: "status" }, counted(steps.length, "step"));
  let [scale, current, found] = [1, steps.length - 1, []];

  function centre() {
    const { x, y } = places[current];
    frame.scrollTo((x - left) * scale - frame.clientWidth / 2, y * scale - frame.clientHeight / 2);
  }

  function zoom(wanted) {
    scale = Math.min(Math.max(wanted, 0.01), 2);
    fill(drawing, { width: width * scale, height: height * scale }, []);
    centre();
  }

  function fit() {
    const tallest = parseFloat(getComputedStyle(frame).maxHeight);
    zoom(Math.min((frame.offsetWidth - 4) / width, (tallest - 4) / height, 1));
  }

  function choose(at) {
    boxes[current].classList.remove("chosen");
    current = at;
    boxes[at].classList.add("chosen");
    rove(drawing, boxes[at]);
    const touching = edges.filter(({ from, to }) => from === at || to === at);
    lit.setAttribute("d", touching.map(({ path }) => path).join(""));
    refill(detail, code(steps[at].text));
  }

  function goTo(at) {
    choose(at);
    zoom(Math.max(scale, 1));
  }

  function movesFrom(at) {
    const layer = [...steps.keys()].filter((it) => places[it].y === places[at].y);
    layer.sort((a, b) => places[a].x - places[b].x);
    return {
      ArrowUp: boxes[steps[at].inputs[0]],
      ArrowDown: boxes[edges.find(({ from }) => from === at)?.to],
      ArrowLeft: boxes[layer[layer.indexOf(at) - 1]],
      ArrowRight: boxes[layer[layer.indexOf(at) + 1]],
      Home: boxes[0],
      End: boxes.at(-1),
    };
  }

  boxes.forEach((box, at) => {
    // A step that is too small to read is brought close.
    box.addEventListener("click", () => (scale < 0.6 ? goTo(at) : choose(at)));
    box.addEventListener("keydown", (event) =>
      event.key === "Enter" ? goTo(at) : moveFocus(event, movesFrom(at)),
    );
  });
  // On the frame, because a focus listener on an SVG element makes that a stop for Tab.
  frame.addEventListener(
    "focusin",
    ({ target }) => boxes.includes(target) && choose(boxes.indexOf(target)),
  );
  rove(drawing, boxes[current]);
  allowDragging(frame);

  function find({ target }) {
    const wanted = target.value.trim().toLowerCase();
    const matches = steps.map(({ text }) => wanted !== "" && text.toLowerCase().includes(wanted));
    boxes.forEach((box, at) => box.classList.toggle("found", matches[at]));
    found = [...steps.keys()].filter((at) => matches[at]);
    refill(status, wanted === "" ? counted(steps.length, "step") : `${found.length} found`);
    if (found.length > 0) goTo(found[0]);
  }

  function findNext({ key }) {
    if (key === "Enter" && found.length > 0) goTo(found.find((at) => at > current) ?? found[0]);
  }

  const label = "Find a step";
  const tools = html(
    "div",
    { class: "tools" },
    html("input", {
      type: "search",
      placeholder: label,
      "aria-label": label,
      input: find,
      keydown: findNext,
    }),
    status,
    button("−", () => zoom(scale / 1.5), { "aria-label": "Zoom out" }),
    button("+", () => zoom(scale * 1.5), { "aria-label": "Zoom in" }),
    button("Fit", fit),
  );
  // Once it is on the page: all of a plan that is readable when it fits, and else the write.
  queueMicrotask(() => {
    if (!frame.isConnected) return;
    fit();
    if (scale < 0.75) zoom(1);
  });
  return [tools, frame, detail];
}

function planSection(entry) {
  const steps = stepsOf(entry);
  if (steps.length > 0) return section("plan", "Plan", drawPlan(steps, entry.outcome));
  const outline = entry.writes[0]?.completed.at(-1)?.renderedPlan;
  return outline ? section("plan", "Plan", html("pre", {}, outline)) : null;
}
