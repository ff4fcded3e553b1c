// Signs in, keeps the overview fresh, and shows the page that the address names.
import { ask, repeat, token, watchApprovals } from "./api.js";
import { el, fill, has, redraw } from "./dom.js";
import { approvalsPage, runsPage, sandboxesPage } from "./lists.js";
import { sandboxPage } from "./sandbox.js";

const REFRESH_MS = 2000;
const SECTIONS = {
  "": { title: "Sandboxes", page: sandboxesPage },
  runs: { title: "Runs", page: runsPage },
  approvals: { title: "Approvals", page: approvalsPage },
};

const byId = (id) => document.getElementById(id);

// What every page gets. A page returns its element, and draws on the "overview" event.
const app = Object.assign(new EventTarget(), { about: null, overview: null, refresh() {} });
let signedIn = new AbortController();
let shown = new AbortController();

function readAddress() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const [section, sandbox, tab] = path.split("/");
  return { section, sandbox, tab, tenant: new URLSearchParams(query).get("tenant") };
}

function drawSections() {
  const current = readAddress().section;
  const waiting = app.overview?.approvals.length ?? 0;
  document.title = waiting ? `(${waiting}) sbx` : "sbx";
  redraw(byId("sections"), [current, waiting, !app.about], () =>
    Object.entries(app.about ? SECTIONS : {}).map(([name, { title }]) =>
      el(
        "a",
        has({ href: `#/${name}`, "aria-current": name === current && "page" }),
        title,
        name === "approvals" && waiting > 0 && el("span.count", waiting),
      ),
    ),
  );
}

function showPage() {
  const address = readAddress();
  const { page } = SECTIONS[address.section] ?? SECTIONS[""];
  shown.abort();
  shown = new AbortController();
  fill(byId("page"), (address.sandbox ? sandboxPage : page)(app, shown.signal, address));
  drawSections();
  if (app.overview) app.dispatchEvent(new Event("overview"));
}

async function refresh(signal) {
  try {
    app.overview = await ask("overview", {}, signal);
    byId("trouble").hidden = true;
  } catch (error) {
    fill(byId("trouble"), error.code ? error.message : "sbx cannot be reached. Trying again…");
    byId("trouble").hidden = signal.aborted;
    return;
  }
  drawSections();
  app.dispatchEvent(new Event("overview"));
}

function signOut(problem) {
  token.clear();
  signedIn.abort();
  shown.abort();
  app.about = app.overview = null;
  drawSections();
  fill(byId("identity"));
  const input = el("input", has({ id: "token", type: "password", required: true }));
  const submit = (event) => {
    event.preventDefault();
    token.set(input.value.trim());
    signIn();
  };
  const sources = [el("code", "sbx token create"), " on the server, or from the address that "];
  const form = el(
    "form.card.sign-in",
    has({ submit }),
    el("h1", "Sign in"),
    el("p.quiet", "Take a token from ", sources, el("code", "sbx view"), " printed."),
    el("label", has({ for: "token" }), "Token"),
    input,
    problem && el("p.problem", has({ role: "alert" }), problem),
    el("button.primary", "Sign in"),
  );
  fill(byId("page"), form);
  input.focus();
}

async function signIn() {
  signedIn.abort();
  const { signal } = (signedIn = new AbortController());
  try {
    app.about = await ask("about", {}, signal);
  } catch (error) {
    if (!signal.aborted) signOut(error.message);
    return;
  }
  const { tenant, may_approve } = app.about;
  const leave = el("button.link", has({ click: () => signOut() }), "Sign out");
  fill(
    byId("identity"),
    tenant ? [el("span", tenant), may_approve && el("span.pill", "admin"), leave] : "This machine",
  );
  showPage();
  app.refresh = repeat(() => refresh(signal), REFRESH_MS, signal);
  if (may_approve) watchApprovals(app.refresh, signal);
}

function follow() {
  const given = /^#token=(.+)/.exec(location.hash)?.[1];
  if (given) {
    token.set(given);
    history.replaceState(null, "", "#/");
  }
  if (app.about && !given) showPage();
  else if (token.get()) signIn();
  else signOut();
}

addEventListener("hashchange", follow);
addEventListener("unauthorized", () => signOut("That token is wrong, or no longer valid."));
follow();
