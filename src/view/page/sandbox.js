// One sandbox, running or ended: its screen, actions, report and details.
import { ask, repeat } from "./api.js";
import { button, complain, duration, el, facts, fill, has, pill } from "./dom.js";
import { redraw, table, when } from "./dom.js";
import { addressOf, approvalCards, reasonList, tunnelLinks } from "./lists.js";
import { screenPanel } from "./screen.js";

const REFRESH_MS = 2000;

const heading = (title) => el("div.heading", el("h2", title));

function outcomeOf(action) {
  if (action.status !== "exited") return pill(action.status);
  return pill(action.exit_code ? "fail" : "pass", `exit ${action.exit_code}`);
}

function commandRow(action, opened) {
  const toggle = ({ target }) => opened[target.open ? "add" : "delete"](action.number);
  const { approval } = action;
  return el(
    "details.command",
    has({ open: opened.has(action.number), toggle }),
    el(
      "summary",
      el("code", action.command),
      action.risk !== "low" && pill(action.risk, `${action.risk} risk`),
      outcomeOf(action),
      el("span.quiet", when(action.time)),
    ),
    reasonList(action.reasons),
    facts({
      Command: el("pre", action.command),
      By: action.agent_id ?? action.by,
      Folder: action.cwd,
      Took: Number.isInteger(action.duration_ms) && duration(action.duration_ms),
      Approval: approval && [approval.outcome, approval.by && ` by ${approval.by}`],
      Failure: action.error,
      Output: action.stdout && el("pre", action.stdout),
      Errors: action.stderr && el("pre", action.stderr),
    }),
  );
}

function describeEvent(entry) {
  const details = entry.request ?? entry.details ?? entry;
  const isNoise = (key, value) =>
    ["schema", "time", "event"].includes(key) || key.endsWith("_ms") || [null, ""].includes(value);
  const words = Object.entries(details)
    .filter(([key, value]) => !isNoise(key, value) && JSON.stringify(value).length < 200)
    .map(([key, value]) => [el("span.quiet", `${key} `), JSON.stringify(value), "  "]);
  return el("code.wraps", words);
}

function actionsPanel() {
  const [commands, events, opened] = [el("div"), el("div"), new Set()];
  const drawCommands = (actions) => {
    const rows = actions.toReversed().map((action) => commandRow(action, opened));
    return rows.length ? el("div.card", rows) : el("p.card.empty", "No command has been run.");
  };
  const columns = {
    When: (entry) => when(entry.time),
    Event: (entry) => entry.event,
    Details: describeEvent,
  };

  return {
    element: [heading("Commands"), commands, heading("Audit log"), events],
    update(data) {
      redraw(commands, data.actions, drawCommands);
      redraw(events, data.events, (all) => table(all.toReversed(), columns, "It is empty."));
    },
  };
}

function evaluationPanel(target, signal) {
  const element = el("div.card.padded");
  const draw = ({ verdict, summary, anomalies }) =>
    fill(
      element,
      facts({ Verdict: pill(verdict), Summary: summary, Anomalies: reasonList(anomalies) }),
    );
  const evaluate = () =>
    ask("eval", target, signal).then(draw, (error) => signal.aborted || complain(error));
  let judged;
  return {
    element,
    update({ actions }) {
      const current = JSON.stringify(actions);
      if (current !== judged) evaluate();
      judged = current;
    },
  };
}

function reportPanel(target, signal) {
  const attributes = { src: "frame.html", sandbox: "allow-scripts", title: "Report" };
  const load = () =>
    ask("report", target, signal).then(
      ({ html }) => frame.contentWindow?.postMessage(html, "*"), // it has no origin to name
      (error) => signal.aborted || complain(error),
    );
  const frame = el("iframe.card.report", has({ ...attributes, load }));
  return { element: frame };
}

function describeResources({ cpu_millis, memory_mb, disk_mib, pids, screen } = {}) {
  const parts = [
    cpu_millis && `${cpu_millis / 1000} CPU`,
    memory_mb && `${memory_mb} MiB of memory`,
    disk_mib && `${disk_mib} MiB of disk`,
    pids && `${pids} processes`,
    screen && `a screen of ${screen.width} × ${screen.height}`,
  ];
  return parts.filter(Boolean).join(", ");
}

function detailsPanel() {
  const element = el("div.card.padded");
  const lines = (list) => list?.map((line) => el("div", line));
  const draw = ([run, status = {}]) =>
    facts({
      Id: el("code", run.sandbox),
      Backend: [run.backend, status.system && `: ${status.system}`],
      Isolation: status.isolation,
      Sensitivity: status.sensitivity,
      Network: status.network,
      Tunnels: tunnelLinks(status),
      Blocked: lines(status.blocked?.map(({ destination }) => destination)),
      Workspace: status.workspace && `${status.workspace.path} (${status.workspace.mode})`,
      Resources: describeResources(status.resources),
      Started: when(run.created_at),
      Ends: when(status.expires_at),
      "Idle limit": status.idle_timeout_ms && duration(status.idle_timeout_ms),
      Verdict: run.verdict && [pill(run.verdict), " ", run.reason],
      "Not enforced": lines(status.unenforced),
      Notes: lines(status.notes),
    });
  return { element, update: ({ run, status }) => redraw(element, [run, status], draw) };
}

const TABS = {
  screen: { title: "Screen", panel: screenPanel, applies: (d) => d.status?.resources?.screen },
  report: { title: "Report", panel: reportPanel, applies: (d) => d.has_report },
  actions: { title: "Actions", panel: actionsPanel, applies: () => true },
  evaluation: { title: "Evaluation", panel: evaluationPanel, applies: (d) => d.actions.length },
  details: { title: "Details", panel: detailsPanel, applies: () => true },
};

function drawHeading(target, { run, state }, afterStop) {
  const title = run.name ?? run.app;
  const stop = async () => {
    if (confirm(`Stop ${title ?? run.sandbox}? Its evidence is kept.`))
      await ask("stop", target).finally(afterStop);
  };
  const subtitle = [title && run.sandbox, run.backend, target.tenant].filter(Boolean).join(" · ");
  return [
    el("div", el("h1", title ?? run.sandbox, pill(run.verdict), pill(state)), el("p", subtitle)),
    run.state === "running" && button("button.danger", "Stop", stop),
  ];
}

export function sandboxPage(app, signal, { sandbox, tenant, tab }) {
  const target = { sandbox, tenant };
  const [top, tabs, body] = [el("div.heading"), el("nav.tabs"), el("div")];
  let shown = { name: null, lifetime: new AbortController() };
  signal.addEventListener("abort", () => shown.lifetime.abort());

  const draw = (data) => {
    const names = Object.keys(TABS).filter((name) => TABS[name].applies(data));
    const name = names.includes(tab) ? tab : names[0];
    const link = (each) => {
      const attributes = { href: addressOf(target, each), "aria-current": each === name && "page" };
      return el("a", has(attributes), TABS[each].title);
    };
    const state = data.status?.state ?? data.run.state;
    redraw(top, { run: data.run, state }, (part) => drawHeading(target, part, refresh));
    redraw(tabs, [names, name], () => names.map(link));
    if (name !== shown.name) {
      shown.lifetime.abort();
      const lifetime = new AbortController();
      shown = { name, lifetime, ...TABS[name].panel(target, lifetime.signal) };
      fill(body, shown.element);
    }
    shown.update?.(data);
  };
  const fail = (error) =>
    error.code && !shown.name && fill(body, el("p.card.empty", error.message));
  const refresh = repeat(() => ask("sandbox", target, signal).then(draw, fail), REFRESH_MS, signal);
  return [top, approvalCards(app, signal, (one) => one.sandbox === sandbox), tabs, body];
}
