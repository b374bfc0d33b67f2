// Makes elements. A string that is given as a child becomes a text node, and never markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child !== false && child != null) node.append(child);
  }
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function refill(node, ...children) {
  node.replaceChildren();
  return fill(node, {}, children);
}

const code = (value) => html("code", {}, value);
const quiet = (...children) => html("span", { class: "quiet" }, children);
const note = (...children) => html("p", { class: "note" }, children);
const chip = (label, tone = "") => html("span", { class: `chip ${tone}` }, label);
const mark = () => html("span", { class: "mark", "aria-hidden": "true" });

/** The same as `code`, but of a long text only the start shows until it is opened. */
function folded(value) {
  const characters = [...String(value)];
  if (characters.length <= 200) return code(value);
  const start = html("summary", {}, code(`${characters.slice(0, 48).join("")}…`));
  return html("details", { class: "folded" }, start, code(value));
}

const button = (label, click, attributes = {}) =>
  html("button", { type: "button", click, ...attributes }, label);

const numbers = new Intl.NumberFormat("en");
const counted = (count, noun) => `${numbers.format(count)} ${noun}${count === 1 ? "" : "s"}`;

/** The core's messages put names between backticks. */
const prose = (message) =>
  String(message ?? "")
    .split(/`([^`]+)`/)
    .map((part, at) => (at % 2 ? code(part) : part));

function section(id, title, ...children) {
  const heading = html("h3", { id: `${id}-title`, tabindex: -1 }, title);
  return html("section", { id, class: "card", "aria-labelledby": heading.id }, heading, children);
}

function table(headings, rows) {
  const head = html(
    "tr",
    {},
    headings.map((heading) => html("th", { scope: "col" }, heading)),
  );
  const whole = html("table", {}, html("thead", {}, head), html("tbody", {}, rows));
  return html("div", { class: "scroller" }, whole);
}

/** A list of the `[term, value]` pairs that have a value. */
function terms(style, pairs) {
  const known = pairs.filter(([, value]) => value != null && value !== false && value !== "");
  const pair = ([term, value]) => html("div", {}, html("dt", {}, term), html("dd", {}, value));
  return known.length > 0 && html("dl", { class: style }, known.map(pair));
}

/** Makes `chosen` the one item of its group that Tab stops at. */
function rove(group, chosen) {
  for (const item of group.querySelectorAll('[tabindex="0"]')) item.setAttribute("tabindex", -1);
  chosen?.setAttribute("tabindex", 0);
}

/** Handles a key press if `moves` names an element for it, by moving the focus there. */
function moveFocus(event, moves) {
  if (!Object.hasOwn(moves, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  moves[event.key]?.focus();
}

function listMoves(items, current) {
  const at = items.indexOf(current);
  return { ArrowUp: items[at - 1], ArrowDown: items[at + 1], Home: items[0], End: items.at(-1) };
}

/**
 * Draws `size` items at a time, so that a list of any length stays quick. A longer list gets a
 * filter, which searches `words(item)`. `reveal(item)` turns to the page of an item.
 */
function paged(items, { noun, size, words, draw }) {
  const body = html("div");
  const status = html("span", { class: "quiet", role: "status" });
  const label = `Filter ${noun}`;
  const filter = html("input", { type: "search", placeholder: label, "aria-label": label });
  const previous = button("‹", () => turnTo(start - size), { "aria-label": `Previous ${noun}` });
  const next = button("›", () => turnTo(start + size), { "aria-label": `Next ${noun}` });
  let [matches, start, index] = [items, 0, null];

  function turnTo(position) {
    if (position < 0 || (position > 0 && position >= matches.length)) return;
    start = position;
    const end = Math.min(start + size, matches.length);
    const [first, last, all] = [start + 1, end, matches.length].map(numbers.format);
    refill(status, end === 0 ? "No match" : `${first}–${last} of ${all}`);
    // Not `disabled`, which would drop the keyboard's focus.
    previous.setAttribute("aria-disabled", start === 0);
    next.setAttribute("aria-disabled", end === matches.length);
    refill(body, end > 0 && draw(matches.slice(start, end)));
  }

  filter.addEventListener("input", () => {
    index ??= items.map((item) => words(item).flat(Infinity).join("\n").toLowerCase());
    const wanted = filter.value.toLowerCase().split(/\s+/);
    matches = items.filter((_, at) => wanted.every((word) => index[at].includes(word)));
    turnTo(0);
  });

  function reveal(item) {
    if (matches.slice(start, start + size).includes(item)) return;
    if (!matches.includes(item)) [matches, filter.value] = [items, ""];
    turnTo(Math.floor(matches.indexOf(item) / size) * size);
  }

  turnTo(0);
  const tools =
    items.length > size && html("div", { class: "tools" }, filter, status, previous, next);
  return { element: html("div", {}, tools, body), reveal };
}

function offerThemes() {
  const toggle = document.getElementById("theme");
  const system = matchMedia("(prefers-color-scheme: dark)");
  const use = (isDark) => {
    document.documentElement.style.colorScheme = isDark ? "dark" : "light";
    toggle.setAttribute("aria-pressed", isDark);
  };
  const stored = (act) => {
    try {
      return act(localStorage);
    } catch {
      // A sandboxed frame has no storage, and then forgets the choice.
      return null;
    }
  };
  const follow = () => {
    const chosen = stored((it) => it.getItem("invaract-theme"));
    use(chosen ? chosen === "dark" : system.matches);
  };
  toggle.addEventListener("click", () => {
    const isDark = toggle.getAttribute("aria-pressed") !== "true";
    stored((it) => it.setItem("invaract-theme", isDark ? "dark" : "light"));
    use(isDark);
  });
  system.addEventListener("change", follow);
  follow();
  toggle.hidden = false;
}
