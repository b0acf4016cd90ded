// The form that sets the partial credit for one mistake. It outlives re-rendering of its table.

import { sendRequest } from "./api.js";
import { CommentPreview } from "./comment_preview.js";
import { createButton, createElement, formatCount, formatPoints, parseNumber } from "./dom.js";
import { enqueueWrite, renderSaveStatus } from "./save_queue.js";

const areRulesEqual = (first, second) => JSON.stringify(first) === JSON.stringify(second);

export class RuleForm {
  // `onOverview` receives the overview that the server returns after each save.
  constructor(mistake, onOverview) {
    this.mistake = mistake;
    this.onOverview = onOverview;
    this.pointsInput = createElement("input", {
      inputMode: "decimal", required: true, ariaLabel: `Points for ${mistake.cause}`,
    });
    this.commentInput = createElement("input", { placeholder: "Comment, if any" });
    this.submitButton = createElement("button");
    this.withdrawButton = createButton("Withdraw", () => this.saveRule(null));
    this.discardButton = createButton("Discard", () => this.resetInput());
    this.note = createElement("div", { className: "note" });
    this.errorMessage = createElement("div", { className: "error", role: "alert" });
    this.preview = new CommentPreview(createElement("div", { className: "prose preview" }));
    const form = createElement(
      "form", {}, this.pointsInput, `of ${formatPoints(mistake.max_points)}`, this.commentInput,
      this.submitButton, this.withdrawButton, this.discardButton,
    );
    form.oninput = () => {
      this.preview.update(this.commentInput.value);
      this.render();
    };
    form.onsubmit = event => {
      event.preventDefault();
      this.saveRule(parseNumber(this.pointsInput.value));
    };
    this.element = createElement("div", {}, form, this.preview.container, this.note, this.errorMessage);
    this.resetInput();
  }

  get hasUnsavedInput() {
    return this.pointsInput.value !== this.formatRulePoints(this.expectedRule)
      || this.commentInput.value !== this.getRuleComment(this.expectedRule);
  }

  close() {
    this.element.remove();
  }

  formatRulePoints(rule) {
    return rule ? formatPoints(rule.fraction * this.mistake.max_points) : "";
  }

  // An <input> element removes the line breaks from its value.
  getRuleComment(rule) {
    return rule?.comment.replace(/[\r\n]/g, "") ?? "";
  }

  // Unsaved input keeps its `expectedRule`, so that saving it reports another marker's change.
  setMistake(mistake) {
    const keepsInput = this.hasUnsavedInput || this.isSaving;
    this.mistake = mistake;
    if (keepsInput) this.render();
    else this.resetInput();
  }

  resetInput() {
    this.expectedRule = this.mistake.rule;
    this.pointsInput.value = this.formatRulePoints(this.expectedRule);
    this.commentInput.value = this.getRuleComment(this.expectedRule);
    this.errorMessage.textContent = "";
    this.preview.clear();
    this.render();
  }

  render() {
    const { rule, max_points: maxPoints, manual_count: manualCount } = this.mistake;
    const points = parseNumber(this.pointsInput.value);
    const isInRange = points >= 0 && points <= maxPoints;
    this.pointsInput.setCustomValidity(isInRange ? "" : `Give from 0 to ${formatPoints(maxPoints)} points.`);
    this.pointsInput.readOnly = this.commentInput.readOnly = Boolean(this.isSaving);
    this.submitButton.textContent = rule ? "Change" : "Give";
    this.withdrawButton.hidden = !rule;
    this.discardButton.hidden = !this.hasUnsavedInput && !this.errorMessage.textContent;
    this.note.textContent = [
      rule && `They get ${this.formatRulePoints(rule)} of ${formatPoints(maxPoints)}.`,
      manualCount && `A mark given by hand stays, for ${formatCount(manualCount, "student")}.`,
    ].filter(Boolean).join(" ");
    renderSaveStatus();
  }

  // Null `points` withdraw the rule.
  saveRule(points) {
    if (this.isSaving) return;
    const { key, cause } = this.mistake;
    const body = { key, cause, expected_rule: this.expectedRule, points, comment: this.commentInput.value };
    this.isSaving = true;
    this.render();
    enqueueWrite(async () => {
      try {
        this.onOverview(await sendRequest("save_rule", body));
        this.resetInput();
      } catch (error) {
        this.errorMessage.textContent = `Not saved. ${await this.refreshRule() || error.message}`;
      } finally {
        this.isSaving = false;
        this.render();
      }
    });
  }

  // If another marker has changed the rule, expect their version and return its description.
  async refreshRule() {
    await sendRequest("get_overview").then(this.onOverview, () => null);
    const { rule } = this.mistake;
    if (areRulesEqual(rule, this.expectedRule)) return "";
    this.expectedRule = rule;
    const comment = rule?.comment ? ` with “${rule.comment}”` : "";
    const change = rule ? `gave ${this.formatRulePoints(rule)}${comment}` : "withdrew the credit";
    return `Meanwhile someone else ${change}. Save again to replace that, or press Discard to keep it.`;
  }
}
