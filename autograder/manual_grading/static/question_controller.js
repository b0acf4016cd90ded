// The marker's commands in the question view. Navigation does not wait for a save to finish.

import { AnswerGroups } from "./answer_groups.js";
import { sendRequest } from "./api.js";
import {
  createButton, createElement, formatCount, formatPoints, getElement, parseNumber, showAlert, showError,
  showInViewer,
} from "./dom.js";
import { renderAnswer, renderMark, renderProgress, renderQuestion, resolveFileLinks } from "./question_view.js";
import { RubricDialog } from "./rubric_dialog.js";
import { editors, enqueueWrite, renderSaveStatus } from "./save_queue.js";

const PREFETCH_COUNT = 8;
const MAX_CACHED_ANSWERS = 60;
const MIN_POLL_INTERVAL_MS = 3000;
const RUBRIC = "rubric"; // The key in `writeTimes` that is not a student.
const CONFLICT_MESSAGES = {
  mark: "Someone else has marked it meanwhile.",
  rubric: "One of its rubric items has changed meanwhile. Check the mark, and save it again.",
  work: "The answer or its points have changed. Reload the page.",
};

export class QuestionController {
  // Open at `student`'s answer, if given. `onProgress` receives the number of unmarked students.
  constructor(questionData, student, onProgress) {
    this.groups = new AnswerGroups(questionData);
    this.question = questionData.question;
    this.onProgress = onProgress;
    this.comments = this.groups.listComments();
    this.answerCache = new Map(); // By student. The value is null during its request.
    this.undoStack = [];
    this.writeTimes = new Map(); // When this page last wrote each student's mark, or the rubric.
    this.rubricDialog = new RubricDialog(this);
    editors.add(this).add(this.rubricDialog);
    renderQuestion(this.question);
    const requestedGroup = this.groups.list.find(group => group.students.includes(student));
    this.showGroup(requestedGroup ?? this.groups.listUnmarkedAfter()[0] ?? this.groups.list[0]);
    this.pollTimer = setTimeout(() => this.pollMarks(), MIN_POLL_INTERVAL_MS);
  }

  close() {
    this.isClosed = true;
    clearTimeout(this.pollTimer);
    this.newWorkAlert?.remove();
    for (const group of this.groups.list) this.clearFailure(group);
  }

  get hasUnsavedInput() {
    return this.groups.list.some(group => group.draft);
  }

  get draft() {
    return this.groups.getDraft(this.group);
  }

  get isAnswerLoaded() {
    return Boolean(this.answerCache.get(this.group.students[0]));
  }

  get rangeHint() {
    return `from 0 to ${formatPoints(this.question.max_points)} points`;
  }

  render() {
    if (this.isClosed) return;
    this.onProgress(renderProgress(this));
    renderMark(this);
    renderSaveStatus();
  }

  showHint(text) {
    getElement("hint").textContent = text;
  }

  showGroup(group) {
    document.activeElement.blur();
    this.group = group;
    this.showHint("");
    renderAnswer(group, this.answerCache.get(group.students[0]));
    this.render();
    this.prefetchAnswers().catch(showError);
  }

  async prefetchAnswers() {
    const { groups, answerCache } = this;
    const index = groups.list.indexOf(this.group);
    const adjacentGroups = groups.list.slice(Math.max(index - 1, 0), index + 4);
    const upcomingGroups = groups.listUnmarkedAfter(this.group).slice(0, PREFETCH_COUNT);
    const neededStudents = new Set([...adjacentGroups, ...upcomingGroups].map(group => group.students[0]));
    for (const student of answerCache.keys()) {
      if (answerCache.size > MAX_CACHED_ANSWERS && !neededStudents.has(student)) answerCache.delete(student);
    }
    const students = [...neededStudents].filter(student => !answerCache.has(student));
    if (!students.length) return;
    for (const student of students) answerCache.set(student, null);
    const answers = await sendRequest("get_answers", { key: this.question.key, students }).catch(error => {
      for (const student of students) answerCache.delete(student);
      if (!this.isAnswerLoaded) throw error;
      return {};
    });
    for (const [student, answer] of Object.entries(answers)) answerCache.set(student, answer);
    const currentAnswer = answers[this.group.students[0]];
    if (!this.isClosed && currentAnswer) renderAnswer(this.group, currentAnswer);
  }

  // Fetch other markers' changes. The interval grows with the response time, for large classes.
  async pollMarks() {
    const startTime = performance.now();
    const response = document.hidden ? null : await this.fetchMarks().catch(() => null);
    if (this.isClosed) return;
    if (response) this.mergeResponse(response, key => this.writeTimes.get(key) > startTime);
    const interval = Math.max(MIN_POLL_INTERVAL_MS, 20 * (performance.now() - startTime));
    this.pollTimer = setTimeout(() => this.pollMarks(), interval);
  }

  fetchMarks() {
    return sendRequest("get_marks", { key: this.question.key });
  }

  // `isOutdated(key)` tells whether this page wrote to that key after the response was requested.
  mergeResponse({ marks, rubric }, isOutdated = () => false) {
    const serializeControls = () => JSON.stringify([this.groups.rubric, this.comments, this.draft]);
    const previousControls = serializeControls();
    if (!isOutdated(RUBRIC)) this.groups.rubric = rubric;
    if (this.groups.mergeMarks(marks, this.group, isOutdated)) {
      this.newWorkAlert ??= showAlert("New work has been graded.", createButton("Reload", () => location.reload()));
    }
    this.comments = [...new Set([...this.comments, ...this.groups.listComments()])];
    this.onProgress(renderProgress(this));
    if (previousControls !== serializeControls()) renderMark(this);
  }

  recordWrites(keys) {
    for (const key of keys) this.writeTimes.set(key, performance.now());
  }

  storeMarks(marks) {
    Object.assign(this.groups.marks, marks);
    this.recordWrites(Object.keys(marks));
  }

  updateDraft(changes) {
    const { group } = this;
    const draft = { ...this.draft, ...changes, isSubmitted: false };
    const initialDraft = this.groups.createDraft(group);
    const isEmpty = !(initialDraft.hasPoints || draft.hasPoints || draft.pointsText || draft.itemNumbers.length)
      && draft.comment === initialDraft.comment;
    group.draft = isEmpty && !group.failure && !group.pendingCount ? null : draft;
    this.showHint("");
    renderMark(this);
    renderSaveStatus();
  }

  toggleItem(item) {
    if (!this.isAnswerLoaded) return;
    const previousNumbers = this.draft.itemNumbers;
    const previousAdjustment = this.groups.computeAdjustment(this.draft);
    const mark = this.groups.getMark(this.group);
    const itemNumbers = previousNumbers.includes(item.number)
      ? previousNumbers.filter(number => number !== item.number)
      : [...previousNumbers, item.number];
    // The first selected item replaces typed points, unless it is a deduction from them.
    let adjustment = previousNumbers.length || item.points <= 0 ? previousAdjustment : 0;
    // A rubric of deductions only starts from the maximum points while any item is selected.
    const hasOnlyDeductions = this.groups.activeItems.every(({ points }) => points <= 0);
    if (hasOnlyDeductions && (mark.points === null || mark.is_automatic)) {
      if (!itemNumbers.length) adjustment = mark.adjustment;
      else if (!previousNumbers.length && previousAdjustment === mark.adjustment) adjustment = this.question.max_points;
    }
    const hasPoints = Boolean(itemNumbers.length || adjustment) || mark.points !== null;
    this.updateDraft({ itemNumbers, adjustment, hasPoints, pointsText: null });
  }

  handleDigit(digit) {
    if (!this.isAnswerLoaded) return;
    const items = this.groups.activeItems;
    if (!items.length) {
      this.setPointsText(String(digit));
      getElement("points").focus();
    } else if (digit === 0) {
      this.updateDraft({ itemNumbers: [], adjustment: 0, hasPoints: true, pointsText: null });
    } else if (items[digit - 1]) {
      this.toggleItem(items[digit - 1]);
    }
  }

  // Select every positive item too, unless they exceed the maximum and so must be alternatives.
  giveFullPoints() {
    if (!this.isAnswerLoaded) return;
    const maxPoints = this.question.max_points;
    const positiveNumbers = this.groups.activeItems.filter(item => item.points > 0).map(item => item.number);
    const itemNumbers = this.groups.sumItemPoints(positiveNumbers) > maxPoints + 0.005 ? [] : positiveNumbers;
    this.updateDraft({ itemNumbers, hasPoints: true, pointsText: String(maxPoints) });
  }

  // A comment that the marker has typed for this answer is kept.
  repeatLastMark() {
    if (!this.isAnswerLoaded || !this.lastDraft) return;
    const { comment } = this.draft;
    const isCommentEdited = comment !== this.groups.createDraft(this.group).comment;
    this.updateDraft({ ...this.lastDraft, comment: appendLines(isCommentEdited ? comment : "", this.lastDraft.comment) });
  }

  setPointsText(pointsText) {
    const points = parseNumber(pointsText);
    const hasPoints = points >= 0 && points <= this.question.max_points;
    this.updateDraft({ pointsText, hasPoints });
    if (!hasPoints && pointsText) this.showHint(`Give ${this.rangeHint}.`);
  }

  // Append the earlier comment `text`, or remove it if the comment has it as whole lines.
  toggleComment(text) {
    if (!text) return;
    const { comment } = this.draft;
    const hasText = containsLines(comment, text);
    this.replaceComment(hasText ? `\n${comment}\n`.replace(`\n${text}\n`, "\n") : appendLines(comment, text));
  }

  // Replace the comment's last line, which is the search query, with the earlier comment `text`.
  completeComment(text) {
    this.replaceComment(appendLines(this.draft.comment.split("\n").slice(0, -1).join("\n"), text));
  }

  replaceComment(comment) {
    if (!this.isAnswerLoaded) return;
    document.activeElement.blur();
    this.updateDraft({ comment: comment.trim() });
  }

  // Queue a save of the displayed mark and return true, or show why it is invalid and return false.
  saveCurrentGroup() {
    const { group, groups } = this;
    if (!this.isAnswerLoaded || !this.draft.hasPoints) {
      const remedy = this.isAnswerLoaded ? `Tick an item, or give ${this.rangeHint}.` : "The answer is still loading.";
      this.showHint(group.draft ? `Not saved. ${remedy} Undo discards what you entered.` : remedy);
      return false;
    }
    const draft = { ...this.draft, isSubmitted: true };
    const comment = draft.comment.trim();
    if (comment && !this.comments.includes(comment)) this.comments.push(comment);
    this.lastDraft = group.draft = group.submittedDraft = draft;
    group.request = {
      key: this.question.key,
      expected_rubric: groups.rubric,
      item_numbers: draft.itemNumbers.toSorted((a, b) => a - b),
      adjustment: groups.computeAdjustment(draft),
      comment,
    };
    this.enqueueSave(group);
    return true;
  }

  saveAndAdvance() {
    const { group, groups } = this;
    if (group.failure?.conflict === "mark") return this.showHint("Keep their mark, or replace it.");
    const needsSave = group.draft?.isSubmitted === false || !groups.isFinal(group);
    if (!this.isAnswerLoaded || (needsSave && !this.saveCurrentGroup())) return;
    this.showGroup(groups.listUnmarkedAfter(group)[0] ?? groups.list[groups.list.indexOf(group) + 1] ?? group);
  }

  // Save any new input before navigating. Return false if the marker has to complete it first.
  saveBeforeLeaving() {
    const { draft, failure } = this.group;
    if (!draft || draft.isSubmitted || failure?.conflict === "mark") return true; // Its alert stays.
    return this.saveCurrentGroup();
  }

  navigateTo(index) {
    const group = this.groups.list[index];
    if (group === this.group || this.saveBeforeLeaving()) this.showGroup(group ?? this.group);
  }

  navigateBy(offset) {
    this.navigateTo(this.groups.list.indexOf(this.group) + offset);
  }

  enqueueSave(group) {
    const { draft, request } = group;
    const points = this.groups.computeTotal(draft);
    const undoRequest = {};
    const matchesRequest = mark => mark.is_final && mark.points === points
      && mark.comment === request.comment && `${mark.item_numbers}` === `${request.item_numbers}`;
    this.clearFailure(group);
    group.pendingCount += 1;
    this.undoStack.push(() => this.undoSave(group, undoRequest));
    enqueueWrite(async () => {
      try {
        if (group.failure?.conflict) return; // An earlier queued save found one that is unresolved.
        const expectedMarks = this.groups.getMarksByStudent(group);
        const response = await sendRequest("save_mark", { ...request, expected_marks: expectedMarks });
        const { conflict, marks } = response;
        if (conflict === "rubric") {
          this.groups.rubric = response.rubric;
          this.recordWrites([RUBRIC]);
        } else if (conflict !== "work") {
          this.storeMarks(marks);
        }
        const isAlreadyStored = conflict === "mark" && Object.values(marks).every(matchesRequest);
        if (conflict && !isAlreadyStored) return this.reportFailure(group, CONFLICT_MESSAGES[conflict], conflict);
        Object.assign(undoRequest, { undo_token: response.undo_token, expected_marks: marks });
        this.clearFailure(group);
        if (group.draft === draft) group.draft = null;
      } catch (error) {
        this.reportFailure(group, error.message);
      } finally {
        group.pendingCount -= 1;
        this.render();
      }
    });
    this.render();
  }

  retryFailedSaves() {
    for (const group of this.groups.list.filter(({ failure }) => failure && !failure.conflict)) {
      if (group === this.group) this.saveCurrentGroup();
      else if (group.draft.isSubmitted) this.enqueueSave(group);
    }
  }

  reportFailure(group, message, conflict) {
    this.clearFailure(group);
    const alert = showAlert(
      `Answer ${this.groups.list.indexOf(group) + 1} was not saved. ${message}`,
      createButton("Go to it", () => this.navigateTo(this.groups.list.indexOf(group))),
      !conflict && createButton("Try again", () => this.retryFailedSaves()),
    );
    group.failure = { conflict, alert };
  }

  clearFailure(group) {
    group.failure?.alert.remove();
    group.failure = null;
  }

  discardDraft() {
    const { group } = this;
    if (!group.pendingCount) this.clearFailure(group);
    group.draft = group.pendingCount ? group.submittedDraft : null;
    this.groups.splitByMark();
    this.showHint("");
    this.render();
  }

  // Esc also leaves the comment box, so pressing it twice must not delete the comment unasked.
  confirmDiscard() {
    const isCommentEdited = this.draft.comment !== this.groups.createDraft(this.group).comment;
    if (!isCommentEdited || confirm("This comment is not saved. Discard it?")) this.discardDraft();
  }

  undoLastChange() {
    if (this.group.draft?.isSubmitted === false) this.discardDraft();
    else if (this.undoStack.length) this.undoStack.pop()();
    else this.showHint("There is nothing to undo.");
  }

  // `undoRequest` is filled in when its save succeeds, which is before this write runs.
  undoSave(group, undoRequest) {
    enqueueWrite(async () => {
      if (undoRequest.undo_token) {
        const { conflict, marks } = await sendRequest("undo_mark", undoRequest);
        if (conflict) throw new Error(`Nothing was undone. ${CONFLICT_MESSAGES[conflict]}`);
        this.storeMarks(marks);
      }
      // Input that was typed during the request stays on the page.
      if (this.group.draft?.isSubmitted === false) return this.render();
      this.showGroup(group);
      if (group.draft?.isSubmitted !== false) this.discardDraft();
    });
  }

  splitCurrentGroup() {
    if (this.group.pendingCount || this.group.failure) return;
    this.groups.splitGroup(this.group, student => student);
    this.showGroup(this.group);
  }

  async showNotebook() {
    const [student] = this.group.students;
    const { html } = await sendRequest("get_notebook", { key: this.question.key, student });
    showInViewer(createElement("div", { innerHTML: html }));
    getElement("marked-cell")?.scrollIntoView({ block: "center" });
    resolveFileLinks(getElement("viewer-content"), student, this.answerCache.get(student)?.files);
  }

  // Call this from a queued write. `expectedItem` is the item as displayed, or null for a new one.
  async saveItem(expectedItem, { points, sentence, is_removed = false }, isUndoable = true) {
    const body = { key: this.question.key, expected_item: expectedItem, points, sentence, is_removed };
    const response = await sendRequest("save_item", body);
    const savedItem = response.rubric.find(item => item.number === response.item_number);
    this.mergeResponse(response);
    this.recordWrites([RUBRIC, ...Object.keys(response.marks)]);
    if (isUndoable) {
      const previousItem = expectedItem ?? { ...savedItem, is_removed: true };
      this.undoStack.push(() => enqueueWrite(() => this.saveItem(savedItem, previousItem, false)));
    }
    const { changed_count: changedCount } = response;
    this.showHint(changedCount ? `That changed the marks of ${formatCount(changedCount, "student")}.` : "");
  }
}

const containsLines = (comment, lines) => `\n${comment}\n`.includes(`\n${lines}\n`);
const appendLines = (comment, lines) => (containsLines(comment, lines) ? comment : `${comment}\n${lines}`.trim());
