// A live preview of Markdown, rendered by the server as the student's feedback renders it.

import { sendRequest } from "./api.js";

const DEBOUNCE_MS = 200;

export class CommentPreview {
  constructor(container) {
    this.container = container;
    this.clear();
  }

  clear() {
    this.text = "";
    this.container.replaceChildren();
  }

  update(text) {
    if (text === this.text) return;
    if (!text.trim()) return this.clear();
    this.text = text;
    setTimeout(() => this.render(text), DEBOUNCE_MS);
  }

  async render(text) {
    if (text !== this.text) return;
    const response = await sendRequest("render_comment", { text }).catch(() => ({ html: "" }));
    if (text === this.text) this.container.innerHTML = response.html;
  }
}
