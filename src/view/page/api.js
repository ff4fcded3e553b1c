// Talks to sbx. The token stays in this tab, and is never a cookie, which other sites could send.

export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (value) => sessionStorage.setItem("token", value),
  clear: () => sessionStorage.removeItem("token"),
};

// Resolves to the response. A failure has sbx's `code` and `hint`, unless sbx was not reached.
export async function request(action, { tenant, ...args } = {}, signal = undefined) {
  const query = tenant ? `?${new URLSearchParams({ tenant })}` : "";
  const response = await fetch(`../v1/view/${action}${query}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${token.get()}`, "Content-Type": "application/json" },
    body: JSON.stringify(args),
    signal,
  });
  if (response.ok) return response;
  const { code, hint, message } = await response.json().catch(() => ({}));
  if (response.status === 401) dispatchEvent(new Event("unauthorized"));
  throw Object.assign(new Error(message ?? `HTTP ${response.status}`), { code, hint });
}

export async function ask(action, args, signal) {
  return (await request(action, args, signal)).json();
}

// Runs `step` again and again until the signal, resting in between and while nobody can see the
// page. Returns a function that ends the current rest.
export function repeat(step, restMs, signal) {
  let isDue = false;
  let endRest = () => {};
  const hurry = () => {
    isDue = true;
    endRest();
  };
  document.addEventListener("visibilitychange", hurry, { signal });
  (async () => {
    while (!signal.aborted) {
      isDue = false;
      await step();
      if (isDue) continue;
      await new Promise((resolve) => {
        endRest = resolve;
        if (!document.hidden) setTimeout(resolve, restMs);
      });
    }
  })();
  return hurry;
}

// While this runs, a risky command waits for a decision and is not refused at once. Each stream is
// opened before the last one ends. One tab does it for all, as a browser has few connections.
export function watchApprovals(onNews, signal) {
  const RENEW_MS = 240000;
  const RETRY_MS = 3000;
  const follow = async () => {
    const reader = (await request("watch", {}, signal)).body.getReader();
    while (!(await reader.read()).done) onNews();
  };
  const rest = (ms) =>
    new Promise((resolve) => {
      setTimeout(resolve, ms);
      signal.addEventListener("abort", resolve, { once: true });
    });
  const watch = async () => {
    while (!signal.aborted) {
      const ended = follow().catch(() => {});
      await Promise.race([ended.then(() => rest(RETRY_MS)), rest(RENEW_MS)]);
    }
  };
  if (navigator.locks) navigator.locks.request("watch", { signal }, watch).catch(() => {});
  else watch();
}
