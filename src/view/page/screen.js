// A desktop sandbox's screen, and the tree of its controls.
import { ask, repeat, request } from "./api.js";
import { button, complain, el, fill, has, redraw } from "./dom.js";
import { listenToKeyboard, listenToMouse } from "./input.js";

const FRAME_MS = 250;
const TREE_MS = 3000;
const VERBS = {
  invoke: ["Click", "click"],
  toggle: ["Toggle", "toggle"],
  select: ["Select", "select"],
  expand: ["Expand", "expand"],
  collapse: ["Collapse", "collapse"],
};

// Returns a function that fetches the screen, if it has changed, and says whether it had.
function painter(canvas, target, signal) {
  let seen;
  return async () => {
    const response = await request("screen", { ...target, seen }, signal);
    if (response.status === 204) return false;
    const picture = await createImageBitmap(await response.blob());
    Object.assign(canvas, { width: picture.width, height: picture.height });
    canvas.getContext("2d").drawImage(picture, 0, 0);
    picture.close();
    seen = response.headers.get("Picture-Id");
    return true;
  };
}

function outline(marker, canvas, bounds) {
  marker.hidden = !bounds;
  if (!bounds) return;
  const across = (pixels) => `${(100 * pixels) / canvas.width}%`;
  const down = (pixels) => `${(100 * pixels) / canvas.height}%`;
  const { x, y, width, height } = bounds;
  const place = { left: across(x), top: down(y), width: across(width), height: down(height) };
  Object.assign(marker.style, place);
}

function describe({ type, name, id, value, state }) {
  return [
    el("span.type", type),
    name && el("span.name", name),
    value && el("span.value", value),
    id && el("span.quiet", `#${id}`),
    state?.length > 0 && el("span.quiet", state.join(", ")),
  ];
}

function controlActions(control, send) {
  const act = (action, more) => () => send("ui", { action, ref: control.ref, ...more?.() });
  const input = el("input", has({ "aria-label": "Value", value: control.value }));
  const setValue = act("set", () => ({ value: input.value }));
  const verbs = Object.entries(VERBS).filter(([action]) => control.actions?.includes(action));
  return [
    el("div.control", describe(control)),
    control.actions?.includes("set") && [input, button("button", "Set", setValue)],
    verbs.map(([, [label, action]]) => button("button", label, act(action))),
  ];
}

function controlTree(target, signal, highlight, send) {
  const [tree, actions] = [el("div.tree"), el("footer")];
  const draw = (controls) =>
    el(
      "ul",
      controls.map((control) => {
        const show = () => highlight(control.bounds);
        const hide = () => highlight(null);
        const click = () => fill(actions, controlActions(control, send));
        const events = { pointerenter: show, focus: show, pointerleave: hide, blur: hide, click };
        const row = el("button.control", has(events), describe(control));
        return el("li", row, control.children?.length > 0 && draw(control.children));
      }),
    );
  const show = ({ controls }) =>
    redraw(tree, controls, () => (controls.length ? draw(controls) : el("p.empty", "No window.")));
  const fail = (error) => error.code && redraw(tree, error.message, (text) => el("p.empty", text));
  const refresh = repeat(() => ask("ui", target, signal).then(show, fail), TREE_MS, signal);
  return { element: el("aside.card", el("h2", "Controls"), tree, actions), refresh };
}

export function screenPanel(target, signal) {
  const attributes = { tabindex: 0, role: "application", "aria-label": "The sandbox's screen" };
  const canvas = el("canvas", has({ ...attributes, width: 1280, height: 800 }));
  const marker = el("div.marker", has({ hidden: true }));
  const problem = el("span.problem");
  const paint = painter(canvas, target, signal);
  const look = () =>
    paint().then(
      () => fill(problem),
      (error) => fill(problem, error.code && error.message),
    );
  const repaint = repeat(look, FRAME_MS, signal);

  // One at a time, so that clicks and keys arrive in the order in which they were made. Arguments
  // may be a function, which is called when their turn comes.
  let queue = Promise.resolve();
  const send = (action, args) =>
    (queue = queue.then(async () => {
      const given = typeof args === "function" ? args() : args;
      await ask(action, { ...target, ...given }).catch(complain);
      repaint();
      tree.refresh();
    }));
  const tree = controlTree(target, signal, (bounds) => outline(marker, canvas, bounds), send);
  const mouseIsDone = listenToMouse(canvas, send);
  listenToKeyboard(canvas, send, mouseIsDone, signal);

  const help = "Click the screen to use its mouse and keyboard. Shift+Esc gives the keyboard back.";
  const screen = el("figure", el("div.screen", canvas, marker), el("figcaption", help, problem));
  return { element: el("div.desktop", screen, tree.element) };
}
