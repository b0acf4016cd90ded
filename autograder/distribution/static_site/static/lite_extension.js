// A JupyterLite extension that protects the work in a browser's storage. It detects conflicting
// saves, continues from a file, and announces a newer version of the lab. Whatever it replaces is
// first saved as a copy. Jupyter calls only `init` and `get`, so this file needs no bundler.
(() => {
  const VERSION_KEY = "gdlabs_version"; // In a handout's notebook metadata.
  const PAYLOAD_CODE = /^# gdlabs handout[^]*^_gdlabs_unpack\(.*$/m;
  let sharedScope, Dialog, Notification, showDialog, PageConfig, PathExt, URLExt;

  const getSource = cell => [cell.source ?? ""].flat().join("");
  const getGradeId = cell => cell.metadata?.nbgrader?.grade_id;
  const getCellKey = cell => getGradeId(cell) ?? cell.id ?? getSource(cell);
  const isAnswerCell = cell => Boolean(cell.metadata?.nbgrader?.solution);
  const isPayloadCell = cell => PAYLOAD_CODE.test(getSource(cell));

  /** Return the text of a notebook or text file, without what running or opening it changes. */
  function getTypedText(content) {
    const texts = typeof content === "string" ? [content] : content.cells.map(getSource);
    return JSON.stringify(texts.filter(Boolean).map(text => text.replace(/\r\n?/g, "\n")));
  }

  const hasSameText = (first, second) => getTypedText(first) === getTypedText(second);

  /** Return the notebook in `text`, or null if `text` is not a notebook of format 4. */
  function parseNotebook(text) {
    try {
      const notebook = JSON.parse(text);
      const hasCells = notebook.cells.length > 0 && notebook.cells.every(cell => cell.cell_type);
      return notebook.nbformat === 4 && hasCells ? { metadata: {}, ...notebook } : null;
    } catch {
      return null;
    }
  }

  /** Return whether most answer cells of one notebook have an id that the other has too. */
  function isSameLab(first, second) {
    const [firstIds, secondIds] = [first, second].map(({ cells }) =>
      cells.filter(isAnswerCell).map(getGradeId));
    const sharedCount = firstIds.filter(id => secondIds.includes(id)).length;
    return !secondIds.length || 2 * sharedCount > Math.min(firstIds.length, secondIds.length);
  }

  /** Return whether `notebook` was started from another version than `published`. */
  function isOutdated(notebook, published) {
    const version = notebook.metadata[VERSION_KEY];
    if (version) return version !== published.metadata[VERSION_KEY];
    const sources = new Set(notebook.cells.map(getSource));
    return published.cells.some(cell => !isAnswerCell(cell) && !sources.has(getSource(cell)));
  }

  /** Return `notebook` with the payload code of `published`, which fetches the libraries. */
  function withPublishedPayload(notebook, published) {
    const payloadCell = published.cells.find(isPayloadCell);
    const replacePayload = cell => ({
      ...cell,
      source: getSource(cell).replace(PAYLOAD_CODE, () => getSource(payloadCell)),
    });
    const cells = notebook.cells.some(isPayloadCell)
      ? notebook.cells.map(replacePayload)
      : [payloadCell, ...notebook.cells];
    return { ...notebook, cells };
  }

  /** Return `published` with the answers of `notebook`, and with the code cells added to it. */
  function mergeAnswers(notebook, published) {
    const cells = [...published.cells];
    const hasAnswerCells = cells.some(isAnswerCell);
    const isPlainCode = cell => cell.cell_type === "code" && !getGradeId(cell) && !isPayloadCell(cell);
    let nextIndex = 1; // After the payload cell.
    for (const cell of notebook.cells) {
      const isCopy = other => !getGradeId(cell) && getSource(other) === getSource(cell);
      const index = cells.findIndex(other => getCellKey(other) === getCellKey(cell) || isCopy(other));
      if (index >= 0) {
        const { id, metadata } = cells[index];
        const isAnswer = hasAnswerCells ? isAnswerCell(cell) : isPlainCode(cell);
        if (isAnswer) cells[index] = { ...cell, id, metadata };
        nextIndex = index + 1;
      } else if (isPlainCode(cell)) {
        cells.splice(nextIndex++, 0, cell);
      }
    }
    return { ...published, cells };
  }

  /** Run `task` while no other tab of this site does. Only HTTPS and localhost have Web Locks. */
  const runExclusively = task => navigator.locks?.request("gdlabs-save", task) ?? task();

  const showMessage = (title, body) => showDialog({ title, body, buttons: [Dialog.okButton()] });

  function showNotice(message, label, callback) {
    Notification.info(message, { autoClose: false, actions: label ? [{ label, callback }] : [] });
  }

  /** An open notebook or text file. It takes over `save` and `revert` of Jupyter's `context`. */
  class ProtectedDocument {
    constructor(context, contents, isNotebook) {
      Object.assign(this, { context, contents, isNotebook });
      this.stockSave = context.save.bind(context);
      // `baseContent` is what this tab last loaded or saved.
      this.queue = context.ready.then(() => void (this.baseContent = this.getContent()));
      const stockRevert = context.revert.bind(context);
      context.save = () => this.enqueue(() => this.save());
      context.revert = () => this.enqueue(async () => {
        await stockRevert();
        this.baseContent = this.getContent();
      });
    }

    /** Run `task` after this document's earlier tasks, so that two saves never overlap. */
    enqueue(task) {
      const result = this.queue.then(task);
      this.queue = result.catch(() => {}); // The caller gets the error through `result`.
      return result;
    }

    getContent() {
      return this.isNotebook ? this.context.model.toJSON() : this.context.model.toString();
    }

    setContent(content) {
      const { model } = this.context;
      if (this.isNotebook) model.fromJSON(structuredClone(content));
      else model.fromString(content);
      model.sharedModel.clearUndoHistory();
    }

    get storageOptions() {
      return this.isNotebook ? { type: "notebook", format: "json" } : { type: "file", format: "text" };
    }

    async readStored(path) {
      return (await this.contents.get(path, { ...this.storageOptions, content: true })).content;
    }

    /** Return the site's current version of this notebook, or null if it cannot be fetched. */
    async fetchPublished() {
      if (!this.isNotebook) return null;
      const url = URLExt.join(PageConfig.getBaseUrl(), "files", URLExt.encodeParts(this.context.path));
      const response = await fetch(url).catch(() => null);
      return response?.ok ? parseNotebook(await response.text()) : null;
    }

    /** Return whether `content` has text that is neither in `replacement` nor on the site. */
    async hasUniqueText(content, replacement) {
      if (hasSameText(content, replacement)) return false;
      const published = await this.fetchPublished();
      return !published || !hasSameText(content, published);
    }

    /** Return the stored content if another tab has changed its text, and otherwise null. */
    async readExternalChange() {
      const { path, contentsModel } = this.context;
      const model = await this.contents.get(path, { content: false }).catch(() => null);
      if (!model || model.last_modified === contentsModel.last_modified) return null;
      const stored = await this.readStored(path);
      return (await this.hasUniqueText(stored, this.baseContent)) ? stored : null;
    }

    /** Store this tab's content. The caller holds the lock, and has checked for a conflict. */
    async write() {
      const directory = PathExt.dirname(this.context.path);
      // The directory of a lab is otherwise known only from the site's listing.
      await this.contents.get(directory, { content: false })
        .catch(() => this.contents.save(directory, { type: "directory", format: "json" }));
      this.context.lastModifiedCheckMargin = Infinity; // `readExternalChange` replaces this check.
      const content = this.getContent();
      await this.stockSave();
      this.baseContent = content;
    }

    async save() {
      const hasConflict = await runExclusively(async () => {
        const stored = await this.readExternalChange();
        if (stored !== null && !hasSameText(stored, this.getContent())) {
          if (!hasSameText(this.getContent(), this.baseContent)) return true;
          this.setContent(stored);
          showNotice("This tab now shows the changes that you saved in another tab.");
        }
        await this.write();
        return false;
      });
      if (hasConflict) await this.resolveConflict();
    }

    /** Ask which version to continue with. No lock is held meanwhile, so other tabs can save. */
    async resolveConflict() {
      const loadButton = Dialog.cancelButton({ label: "Load the other tab's", actions: ["load"] });
      const { button } = await showDialog({
        title: "This file was changed in another tab",
        body: "Choose the version to continue with. The other one is saved as a copy.",
        buttons: [loadButton, Dialog.okButton({ label: "Keep this tab's" })],
        hasClose: false,
      });
      const loadsStored = button.actions.includes("load");
      await this.replaceContent((current, stored) => (loadsStored ? stored ?? current : current));
    }

    /** Show and store `transform(current, stored)`, and save a copy of each displaced version. */
    replaceContent(transform) {
      return runExclusively(async () => {
        const stored = await this.readExternalChange();
        let current, replacement;
        do { // Again, if the student has typed while the copy was written.
          current = this.getContent();
          replacement = transform(current, stored);
          if (await this.hasUniqueText(current, replacement)) await this.saveCopy(current);
        } while (replacement !== current && !hasSameText(current, this.getContent()));
        if (stored !== null && !hasSameText(stored, replacement)) await this.saveCopy(stored);
        if (replacement !== current) this.setContent(replacement);
        await this.write();
      });
    }

    async saveCopy(content) {
      const extension = PathExt.extname(this.context.path);
      const stem = PathExt.basename(this.context.path, extension);
      const directory = PathExt.dirname(this.context.path);
      const exists = path => this.contents.get(path, { content: false }).then(Boolean, () => false);
      let path, number = 1;
      do path = PathExt.join(directory, `${stem} (copy ${number++})${extension}`);
      while (await exists(path));
      await this.contents.save(path, { ...this.storageOptions, content });
      const url = new URL(location);
      url.searchParams.set("path", path);
      const message = `The replaced version is kept as ${PathExt.basename(path)}.`;
      showNotice(message, "Open the copy", () => void window.open(url));
    }

    /** Replace this notebook by the one in `text`, asking first if that displaces any work. */
    async continueFrom(name, text) {
      let notebook = parseNotebook(text);
      if (!notebook) {
        return showMessage("Nothing was changed", `${name} is not a notebook, or is damaged.`);
      }
      if (!isSameLab(notebook, this.getContent())) {
        return showMessage("Nothing was changed", `${name} belongs to another lab.`);
      }
      const published = await this.fetchPublished();
      if (published) notebook = withPublishedPayload(notebook, published);
      if (await this.hasUniqueText(this.getContent(), notebook)) {
        const { button } = await showDialog({
          title: "This browser has other work on this lab",
          body: `If you continue from ${name}, the notebook that is open now is saved as a copy.`,
          buttons: [Dialog.cancelButton(), Dialog.okButton({ label: "Continue from the file" })],
        });
        if (!button.accept) return;
      }
      await this.enqueue(() => this.replaceContent(() => notebook));
      await this.showNotices();
    }

    /** Announce a newer version, or offer a file that was uploaded beside a blank lab. */
    async showNotices() {
      const published = await this.fetchPublished();
      if (!published) return;
      const reportError = error => showMessage("The notebook could not be saved", String(error));
      if (isOutdated(this.getContent(), published)) {
        const update = () => this.replaceContent(current => mergeAnswers(current, published));
        showNotice(
          "This lab has a newer version. Update keeps your answers. Then run the cells again from the top.",
          "Update",
          () => void this.enqueue(update).catch(reportError),
        );
      } else if (hasSameText(this.getContent(), published)) {
        const name = PathExt.basename(this.context.path);
        const uploaded = await this.readStored(name).catch(() => null);
        if (uploaded && !hasSameText(uploaded, published)) {
          const load = () => void this.continueFrom(name, JSON.stringify(uploaded)).catch(reportError);
          showNotice(`This notebook is blank, but you uploaded ${name}.`, "Continue from it", load);
        }
      }
    }
  }

  function chooseFile() {
    const input = Object.assign(document.createElement("input"), { type: "file" });
    input.click();
    return new Promise(resolve => (input.onchange = input.oncancel = () => resolve(input.files[0])));
  }

  function activate(app) {
    const documents = new WeakMap(); // By context.
    for (const factory of ["Notebook", "Editor"]) {
      app.docRegistry.addWidgetExtension(factory, {
        createNew(widget, context) {
          if (documents.has(context)) return;
          const { contents } = app.serviceManager;
          const protectedDocument = new ProtectedDocument(context, contents, factory === "Notebook");
          documents.set(context, protectedDocument);
          context.ready.then(() => protectedDocument.showNotices());
        },
      });
    }
    app.commands.addCommand("gdlabs:continue-from-file", {
      label: "Continue from a file",
      async execute() {
        const protectedDocument = documents.get(app.shell.currentWidget.context);
        const file = await chooseFile();
        if (file) await protectedDocument.continueFrom(file.name, await file.text());
      },
    });
  }

  async function get() {
    const importShared = async name => (await Object.values(sharedScope[name])[0].get())();
    ({ Dialog, Notification, showDialog } = await importShared("@jupyterlab/apputils"));
    ({ PageConfig, PathExt, URLExt } = await importShared("@jupyterlab/coreutils"));
    const plugin = { id: "gdlabs-site:plugin", autoStart: true, activate };
    return () => ({ __esModule: true, default: plugin });
  }

  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB["gdlabs-site"] = { init: scope => void (sharedScope = scope), get };
})();
