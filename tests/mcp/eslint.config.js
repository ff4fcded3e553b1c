const js = require("@eslint/js");

const readonly = (names) => Object.fromEntries(names.split(/\s+/).map((n) => [n, "readonly"]));
const browser = `AbortController Event EventTarget Node URLSearchParams addEventListener clearTimeout
  confirm createImageBitmap dispatchEvent document fetch history location navigator parent
  sessionStorage setInterval setTimeout`;
const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"];

module.exports = [
  js.configs.recommended,
  {
    files: ["tests/**/*.js"],
    languageOptions: { sourceType: "commonjs", globals: readonly("Buffer console process") },
  },
  {
    files: ["src/view/page/*.js"],
    languageOptions: { globals: readonly(browser) },
    rules: {
      "no-eval": "error",
      "no-restricted-properties": ["error", ...markupSinks.map((property) => ({ property }))],
    },
  },
];
