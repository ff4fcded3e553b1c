// Turns the browser's mouse and keyboard events into `sbx click` and `sbx type`.

const DOUBLE_CLICK_MS = 250;
const LEAST_DRAG = 4;
const WHEEL_NOTCH = 100;
const BUTTONS = ["left", "middle", "right"];
const NAMED_KEYS = {
  Enter: "ENTER",
  Tab: "TAB",
  Escape: "ESC",
  Backspace: "BACKSPACE",
  Delete: "DELETE",
  Insert: "INSERT",
  Home: "HOME",
  End: "END",
  PageUp: "PGUP",
  PageDown: "PGDN",
  ArrowUp: "UP",
  ArrowDown: "DOWN",
  ArrowLeft: "LEFT",
  ArrowRight: "RIGHT",
  ContextMenu: "APPS",
};

// Returns a function that sends a click which is still waiting to see whether it is a double one.
export function listenToMouse(canvas, send) {
  const within = (value, size) => Math.max(0, Math.min(size - 1, Math.floor(value)));
  const pointOf = (event) => {
    const box = canvas.getBoundingClientRect();
    return {
      x: within(((event.clientX - box.left) * canvas.width) / box.width, canvas.width),
      y: within(((event.clientY - box.top) * canvas.height) / box.height, canvas.height),
    };
  };
  const areNear = (a, b) => Math.hypot(a.x - b.x, a.y - b.y) < LEAST_DRAG;
  let pressed, single, timer;
  let turned = 0;
  const flush = (more) => {
    clearTimeout(timer);
    if (single) send("click", { ...single, ...more });
    single = null;
  };

  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pressed = BUTTONS[event.button] && { ...pointOf(event), button: BUTTONS[event.button] };
  });
  canvas.addEventListener("pointerup", (event) => {
    const [start, end] = [pressed, pointOf(event)];
    pressed = null;
    if (!start) return;
    if (single?.button === start.button && areNear(single, end)) return flush({ double: true });
    flush();
    single = start;
    if (areNear(start, end)) timer = setTimeout(flush, DOUBLE_CLICK_MS);
    else flush({ to: `${end.x},${end.y}` });
  });
  canvas.addEventListener("wheel", (event) => {
    if (document.activeElement !== canvas) return; // until then, the wheel scrolls the page
    event.preventDefault();
    turned += event.deltaMode ? Math.sign(event.deltaY) : event.deltaY / WHEEL_NOTCH;
    const wheel = Math.trunc(turned);
    turned -= wheel;
    if (wheel) send("click", { ...pointOf(event), wheel });
  });
  return flush;
}

const literal = (text) => text.replace(/[+^%~(){}[\]]/g, "{$&}");

// In SendKeys syntax, or null for a key that is not the guest's.
function keysFor(event) {
  const name = NAMED_KEYS[event.key] ?? /^F\d+$/.exec(event.key)?.[0];
  const isControl = event.ctrlKey || event.metaKey;
  const modifiers =
    (isControl ? "^" : "") + (event.altKey ? "%" : "") + (event.shiftKey ? "+" : "");
  if (name) return `${modifiers}{${name}}`;
  if ([...event.key].length !== 1 || (isControl && event.key === "v")) return null;
  const isShortcut = (isControl || event.altKey) && !event.getModifierState("AltGraph");
  return isShortcut ? modifiers + literal(event.key.toLowerCase()) : literal(event.key);
}

export function listenToKeyboard(canvas, send, flushMouse, signal) {
  // Keys that are pressed while earlier ones are on their way go together.
  let batch = null;
  canvas.addEventListener("pointerdown", () => (batch = null));
  const press = (keys) => {
    flushMouse();
    if (batch) return batch.push(keys);
    const own = (batch = [keys]);
    send("type", () => {
      if (batch === own) batch = null;
      return { text: own.join(""), keys: true };
    });
  };

  canvas.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && event.shiftKey) return canvas.blur();
    const keys = keysFor(event);
    if (!keys) return;
    event.preventDefault();
    press(keys);
  });
  const paste = (event) => {
    const text = event.clipboardData.getData("text");
    if (document.activeElement === canvas && text) press(literal(text).replace(/\r?\n/g, "~"));
  };
  document.addEventListener("paste", paste, { signal });
}
