// Puts the marking page into JupyterLab's launcher and command palette. JupyterLab asks a
// prebuilt extension only for `init` and `get`, so this file needs no bundler.
(() => {
  let sharedScope;
  const loadSharedModule = async name => (await Object.values(sharedScope[name])[0].get())();

  async function getPluginFactory() {
    const { ILauncher } = await loadSharedModule("@jupyterlab/launcher");
    const { ICommandPalette } = await loadSharedModule("@jupyterlab/apputils");
    const { editIcon } = await loadSharedModule("@jupyterlab/ui-components");
    const command = "gdlabs:mark";
    const plugin = {
      id: "gdlabs-marking:plugin",
      autoStart: true,
      optional: [ILauncher, ICommandPalette],
      activate(app, launcher, palette) {
        const url = `${app.serviceManager.serverSettings.baseUrl}gdlabs/mark`;
        app.commands.addCommand(command, {
          label: "Mark answers",
          icon: editIcon,
          execute: () => void window.open(url),
        });
        launcher?.add({ command, category: "Other" });
        palette?.addItem({ command, category: "gdlabs" });
      },
    };
    return () => ({ __esModule: true, default: plugin });
  }

  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB["gdlabs-marking"] = { init: scope => void (sharedScope = scope), get: getPluginFactory };
})();
