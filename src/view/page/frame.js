// This document is served with no origin, so it can reach neither the token nor the API. It exists
// because a frame that the page filled itself would inherit the page's ban on inline styles.
addEventListener("message", (event) => {
  if (event.source === parent && event.origin === location.origin)
    document.querySelector("iframe").srcdoc = event.data;
});
