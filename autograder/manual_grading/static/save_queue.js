// The queue of writes to the server, and the save status in the header.

import { getElement, showError } from "./dom.js";

// The open objects that take input. Each has `hasUnsavedInput` and `close()`.
export const editors = new Set();

let queue = Promise.resolve();
let pendingCount = 0;
let hasWritten = false;

export const hasUnsavedInput = () => [...editors].some(editor => editor.hasUnsavedInput);
export const hasPendingWrites = () => pendingCount > 0;
export const waitForWrites = () => queue;

// Run the async function `write` after all the writes that were queued before it.
export function enqueueWrite(write) {
  pendingCount += 1;
  hasWritten = true;
  renderSaveStatus();
  queue = queue.then(write).catch(showError).then(() => {
    pendingCount -= 1;
    renderSaveStatus();
  });
}

export function closeEditors() {
  for (const editor of editors) editor.close();
  editors.clear();
  renderSaveStatus();
}

export function renderSaveStatus() {
  let status = hasWritten && !getElement("alerts").childElementCount ? "Saved" : "";
  if (hasPendingWrites()) status = "Saving ...";
  else if (hasUnsavedInput()) status = "Not saved";
  if (getElement("saving").textContent !== status) getElement("saving").textContent = status;
  getElement("saving").classList.toggle("unsaved", status === "Not saved");
}
