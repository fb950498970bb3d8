const reference = document.getElementById("reference");
document.documentElement.classList.toggle("dark-mode", matchMedia("(prefers-color-scheme: dark)").matches);

SwaggerUIBundle({
  domNode: reference,
  url: reference.dataset.document,
  deepLinking: true,
  docExpansion: "none",
  tagsSorter: "alpha",
  defaultModelsExpandDepth: -1,
  // A session's cookie would be refused without its CSRF token. Calls go as an agent's do: with a key.
  requestInterceptor: (request) => Object.assign(request, { credentials: "omit" }),
});
