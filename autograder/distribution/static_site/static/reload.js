// Reloads a page that came from the HTTP cache if the host has a newer one. Without cache headers,
// a browser reuses a page for a tenth of its age and does not ask the host.
{
  const { version } = document.currentScript.dataset;
  const url = location.href;

  async function reloadIfStale() {
    const response = await fetch(url, { cache: "no-cache" }).catch(() => null); // Null if offline.
    if (response?.ok && !(await response.text()).includes(version)) location.reload();
  }

  // A reload has just asked the host. Not checking again also rules out an infinite loop.
  if (performance.getEntriesByType("navigation")[0]?.type !== "reload") reloadIfStale();
  addEventListener("pageshow", ({ persisted }) => persisted && reloadIfStale());
}
