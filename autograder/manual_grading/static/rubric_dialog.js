// The dialog that adds or edits a rubric item. It stays open until the server has stored the item.

import { CommentPreview } from "./comment_preview.js";
import { formatCount, formatPoints, getElement, parseNumber } from "./dom.js";
import { enqueueWrite, renderSaveStatus } from "./save_queue.js";

const dialog = getElement("item");
const form = dialog.firstElementChild;
const { points: pointsInput, sentence: sentenceInput, removal: removeButton, cancel: cancelButton } = form.elements;
const preview = new CommentPreview(getElement("item-preview"));

export class RubricDialog {
  constructor(controller) {
    this.controller = controller;
    cancelButton.onclick = () => this.close();
    removeButton.onclick = () => this.saveItem({ ...this.expectedItem, is_removed: true });
    dialog.onclose = renderSaveStatus;
    dialog.oncancel = event => {
      if (this.hasUnsavedInput && !confirm("This item is not saved. Discard it?")) event.preventDefault();
    };
    form.oninput = () => {
      pointsInput.setCustomValidity(Number.isNaN(parseNumber(pointsInput.value)) ? "Type a number." : "");
      preview.update(sentenceInput.value);
      renderSaveStatus();
    };
    sentenceInput.onkeydown = event => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      form.requestSubmit();
    };
    form.onsubmit = event => {
      event.preventDefault();
      this.saveItem({ points: parseNumber(pointsInput.value), sentence: sentenceInput.value });
    };
  }

  get hasUnsavedInput() {
    const { points = "", sentence = "" } = this.expectedItem ?? {};
    return dialog.open && (pointsInput.value !== String(points) || sentenceInput.value !== sentence);
  }

  // Edit `item`, or add a new item if it is null.
  open(item = null) {
    const marks = Object.values(this.controller.groups.marks);
    const studentCount = marks.filter(mark => mark.item_numbers.includes(item?.number)).length;
    this.expectedItem = item;
    pointsInput.value = item?.points ?? "";
    pointsInput.setCustomValidity("");
    sentenceInput.value = item?.sentence ?? "";
    removeButton.hidden = !item;
    preview.clear();
    getElement("item-error").textContent = "";
    getElement("item-note").textContent = item
      ? `A change reaches everyone who has it: ${formatCount(studentCount, "student")} so far.`
      : "Negative points take some off.";
    dialog.showModal();
  }

  close() {
    dialog.close();
  }

  saveItem(values) {
    if (this.isSaving) return;
    this.setSaving(true);
    enqueueWrite(async () => {
      try {
        await this.controller.saveItem(this.expectedItem, values);
        this.close();
      } catch (error) {
        getElement("item-error").textContent = `Not saved. ${await this.refreshItem() || error.message}`;
        if (!dialog.open) dialog.showModal();
      } finally {
        this.setSaving(false);
      }
    });
  }

  setSaving(isSaving) {
    this.isSaving = pointsInput.readOnly = sentenceInput.readOnly = cancelButton.disabled = isSaving;
  }

  // If another marker has changed the item, expect their version and return its description.
  async refreshItem() {
    const response = await this.controller.fetchMarks().catch(() => null);
    const storedItem = response?.rubric.find(item => item.number === this.expectedItem?.number);
    if (!storedItem || JSON.stringify(storedItem) === JSON.stringify(this.expectedItem)) return "";
    this.controller.mergeResponse(response);
    this.expectedItem = storedItem;
    const change = storedItem.is_removed
      ? "removed this item"
      : `changed this item to (${formatPoints(storedItem.points)}) “${storedItem.sentence}”`;
    return `Meanwhile someone else ${change}. Save replaces their version, and Cancel keeps it.`;
  }
}
