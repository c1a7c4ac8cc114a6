
// Receives text from the share sheet, and passes it to the chart in the fragment, which the host never sees.
self.addEventListener("fetch", (event) => {
  const { scope } = self.registration;
  if (event.request.method !== "POST" || event.request.url !== `${scope}share`) return;
  const createRedirect = (fields) => {
    const parts = new Set(["title", "text", "url"].map((name) => fields.get(name)).filter(Boolean));
    return Response.redirect(`${scope}index.html#share=${encodeURIComponent([...parts].join(" "))}`, 303);
  };
  event.respondWith(event.request.formData().then(createRedirect));
});
