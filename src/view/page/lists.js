// The pages that list sandboxes, runs and approvals.
import { ask } from "./api.js";
import { button, el, facts, has, pill, redraw, table, when } from "./dom.js";

const RECENT_RUNS = 5;
const ARMING_MS = 700;

export function addressOf({ sandbox, tenant }, tab = "") {
  const query = tenant ? `?${new URLSearchParams({ tenant })}` : "";
  return `#/sandbox/${encodeURIComponent(sandbox)}/${tab}${query}`;
}

function sandboxLink(one) {
  const title = one.name ?? one.app;
  const label = [title && el("strong", title), el("code", one.sandbox)];
  return el("a.subject", has({ href: addressOf(one) }), label);
}

export function tunnelLinks(status) {
  return status?.tunnels?.map(({ public_url, url, port, ready }) => {
    const href = public_url ?? url;
    const link = has({ href: /^https?:\/\//.test(href) && href, target: "_blank" });
    const note = ` → ${port}${ready ? "" : ", not listening"}`;
    return el("div", el("a", link, href.replace(/^.*?\/\//, "")), el("span.quiet", note));
  });
}

export function reasonList(reasons) {
  const items = reasons?.map(({ text }) => el("li", text)) ?? [];
  return items.length > 0 && el("ul.reasons", items);
}

function approvalCard(app, approval) {
  const decide = (action) => async () => {
    await ask(action, { id: approval.id, tenant: approval.tenant }).finally(app.refresh);
  };
  const isWaiting = approval.state === "waiting";
  const choices = [
    button("button.primary", isWaiting ? "Approve" : "Allow once", decide("approve")),
    button("button", isWaiting ? "Deny" : "Dismiss", decide("deny")),
  ];
  // A card can appear under a click that was meant for something else.
  choices[0].disabled = true;
  setTimeout(() => (choices[0].disabled = false), ARMING_MS);
  return el(
    "article.card.approval",
    el(
      "header",
      pill(approval.risk, `${approval.risk} risk`),
      el("strong", isWaiting ? "A command is waiting" : "Refused, as nobody was watching"),
      el("span.quiet", when(approval.asked_at)),
    ),
    el("pre", approval.command),
    reasonList(approval.reasons),
    facts({
      Sandbox: el("a", has({ href: addressOf(approval, "actions") }), approval.sandbox),
      Tenant: approval.tenant,
      "Asked by": approval.by,
      Folder: approval.cwd,
      Variables: approval.env?.join(", "),
      "Times out": isWaiting && when(approval.expires_at),
    }),
    el("footer", app.about.may_approve ? choices : el("span.quiet", "Only an admin can decide.")),
  );
}

// An element that follows a part of the overview.
function following(app, signal, pick, draw) {
  const element = el("div.stack");
  app.addEventListener("overview", () => redraw(element, pick(app.overview), draw), { signal });
  return element;
}

export function approvalCards(app, signal, isWanted = () => true, ifEmpty = null) {
  return following(
    app,
    signal,
    ({ approvals }) => approvals.filter(isWanted),
    (approvals) => (approvals.length ? approvals.map((one) => approvalCard(app, one)) : ifEmpty),
  );
}

function sandboxTable(sandboxes) {
  const columns = {
    Sandbox: sandboxLink,
    Tenant: (one) => one.tenant,
    State: (one) => pill(one.state),
    Backend: (one) => one.backend,
    Network: (one) => one.network,
    Tunnels: tunnelLinks,
    Started: (one) => when(one.created_at),
    Ends: (one) => when(one.expires_at),
  };
  const advice = [el("code", "sbx start"), " or ", el("code", "sbx create"), " makes one."];
  return table(sandboxes, columns, ["No sandbox is running. ", advice]);
}

function runTable(runs) {
  const columns = {
    Run: sandboxLink,
    Tenant: (one) => one.tenant,
    Outcome: (one) => pill(one.verdict ?? one.state),
    Reason: (one) => one.reason && el("span.wraps", one.reason),
    Backend: (one) => one.backend,
    Started: (one) => when(one.created_at),
  };
  return table(runs, columns, "There are no runs to show.");
}

const newestFirst = (list) => list.toSorted((a, b) => b.sandbox.localeCompare(a.sandbox));

export function sandboxesPage(app, signal) {
  const ended = ({ runs }) => newestFirst(runs.filter(({ state }) => state === "ended"));
  return [
    approvalCards(app, signal, ({ state }) => state === "waiting"),
    el("div.heading", el("h1", "Sandboxes")),
    following(app, signal, ({ sandboxes }) => newestFirst(sandboxes), sandboxTable),
    el("div.heading", el("h2", "Recent runs"), el("a", has({ href: "#/runs" }), "All runs")),
    following(app, signal, (overview) => ended(overview).slice(0, RECENT_RUNS), runTable),
  ];
}

export function runsPage(app, signal) {
  const input = () => app.overview && app.dispatchEvent(new Event("overview"));
  const attributes = { type: "search", placeholder: "Filter", "aria-label": "Filter", input };
  const filter = el("input", has(attributes));
  const matches = (run) =>
    Object.values(run).join(" ").toLowerCase().includes(filter.value.toLowerCase());
  return [
    el("div.heading", el("h1", "Runs"), filter),
    following(app, signal, ({ runs }) => newestFirst(runs).filter(matches), runTable),
  ];
}

export function approvalsPage(app, signal) {
  const note = app.about.may_approve && " While this page is open, risky commands wait for you.";
  return [
    el("div.heading", el("h1", "Approvals")),
    approvalCards(app, signal, undefined, el("p.card.empty", "Nothing needs a decision.", note)),
  ];
}
