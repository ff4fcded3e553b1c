// Builds elements. Strings only ever become text nodes: nothing here parses markup.

// Characters that would hide or reorder a command under the eyes of whoever approves it.
const DECEPTIVE = /[^\P{Cc}\n\t]|[\p{Bidi_Control}\u200b\u2060\ufeff]/gu;

function visible(text) {
  return text
    .replaceAll("\r\n", "\n")
    .replace(DECEPTIVE, (c) => `\\u${c.codePointAt(0).toString(16).padStart(4, "0")}`);
}

function toNodes(children) {
  return children
    .flat(Infinity)
    .filter((child) => child || child === 0)
    .map((child) => (child instanceof Node ? child : visible(String(child))));
}

// el("a.quiet", {href}, "text", element, [more]). Children that are false or absent are left out.
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Attributes ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value || value === 0) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...toNodes(children));
  return element;
}

// A class of its own, so that an object in a guest's answer is never taken for attributes.
class Attributes {}
export const has = (attributes) => Object.assign(new Attributes(), attributes);

export function fill(element, ...children) {
  element.replaceChildren(...toNodes(children));
}

// Fills it only when the data has changed, so that a selection or the focus survives a refresh.
const drawn = new WeakMap();
export function redraw(element, data, draw) {
  const key = JSON.stringify(data);
  if (drawn.get(element) !== key) fill(element, draw(data));
  drawn.set(element, key);
}

const TONES = {
  good: ["running", "pass", "clean"],
  bad: [
    "fail",
    "unresponsive",
    "high",
    "critical",
    "refused",
    "failed",
    "timeout",
    "suspicious",
    "blocked",
  ],
  wary: [
    "inconclusive",
    "starting",
    "stopping",
    "medium",
    "waiting",
    "signal",
    "review-recommended",
  ],
};

export function pill(word, label = word) {
  const tone = Object.keys(TONES).find((each) => TONES[each].includes(word)) ?? "plain";
  return word && el(`span.pill.${tone}`, label);
}

export function duration(ms) {
  const units = [
    [86400000, "d"],
    [3600000, "h"],
    [60000, "min"],
    [1000, "s"],
  ];
  const [size, name] = units.find(([size]) => ms >= size) ?? [1, "ms"];
  return `${Math.floor(ms / size)} ${name}`;
}

function fromNow(timestamp) {
  const ahead = Date.parse(timestamp) - Date.now();
  if (Math.abs(ahead) < 2000) return "just now";
  return ahead > 0 ? `in ${duration(ahead)}` : `${duration(-ahead)} ago`;
}

export function when(timestamp) {
  if (!timestamp) return null;
  const title = new Date(timestamp).toLocaleString();
  return el("time", has({ datetime: timestamp, title }), fromNow(timestamp));
}

setInterval(() => {
  for (const time of document.querySelectorAll("time")) time.textContent = fromNow(time.dateTime);
}, 1000);

// `columns` is {heading: row => cell}. A column with nothing in it is left out.
export function table(rows, columns, ifEmpty) {
  if (!rows.length) return el("p.card.empty", ifEmpty);
  const filled = Object.entries(columns)
    .map(([heading, cell]) => [heading, rows.map((row) => toNodes([cell(row)]))])
    .filter(([, cells]) => cells.some((nodes) => nodes.length));
  const head = filled.map(([heading]) => el("th", heading));
  const line = (index) => filled.map(([, cells]) => el("td", cells[index]));
  const body = rows.map((_, index) => el("tr", line(index)));
  return el("div.card.scrolls", el("table", el("thead", el("tr", head)), el("tbody", body)));
}

export function facts(entries) {
  const known = Object.entries(entries).filter(([, value]) => toNodes([value]).length);
  const pairs = known.map(([name, value]) => [el("dt", name), el("dd", value)]);
  return el("dl", pairs);
}

let toastTimer;
export function complain(error) {
  const toast = document.getElementById("toast");
  fill(toast, error.message, error.hint && el("small", error.hint));
  toast.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.hidden = true), 6000);
}

// A button that is disabled while its work is under way, and shows a failure.
export function button(selector, label, work) {
  const click = async () => {
    element.disabled = true;
    await work().catch(complain);
    element.disabled = false;
  };
  const element = el(selector, has({ type: "button", click }), label);
  return element;
}
