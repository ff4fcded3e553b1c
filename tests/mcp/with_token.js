// Loaded before the conformance suite, which has no option for a bearer token: adds SANDBOX_TOKEN
// to its requests for SANDBOX_URL.
const { subscribe } = require("node:diagnostics_channel");

const { SANDBOX_URL, SANDBOX_TOKEN } = process.env;
subscribe("undici:request:create", ({ request }) => {
  if (String(request.origin) === SANDBOX_URL)
    request.addHeader("authorization", `Bearer ${SANDBOX_TOKEN}`);
});
subscribe("http.client.request.created", ({ request }) => {
  if (!request.headersSent) request.setHeader("authorization", `Bearer ${SANDBOX_TOKEN}`);
});
