// Runs in each page of JupyterLite, before the application starts.
{
  // Directory listings, settings and notebooks change under one URL, so each request for a file of
  // the site is revalidated. The cached response is used only if the host cannot be reached.
  const stockFetch = window.fetch;
  window.fetch = (resource, options) => {
    const isSiteFile = typeof resource === "string" && new URL(resource, location).origin === origin;
    if (!isSiteFile) return stockFetch(resource, options);
    const fetchWith = cache => stockFetch(resource, { ...options, cache });
    return fetchWith("no-cache").catch(() => fetchWith("force-cache"));
  };

  // JupyterLite names a download after the notebook's whole path, which would give LAB_LAB.ipynb.
  addEventListener("click", ({ target }) => {
    if (target.download) target.download = target.download.split("/").pop();
  }, true);
}
