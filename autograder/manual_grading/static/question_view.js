// Render the question view from the state of a `QuestionController`.

import { formatNames, getFileUrl } from "./api.js";
import { CommentPreview } from "./comment_preview.js";
import { createButton, createElement, createNote, formatCount, formatPoints, getElement } from "./dom.js";

export const COMMENT_KEYS = "qwert";
const MAX_LISTED_COMMENTS = 12;
const commentPreview = new CommentPreview(getElement("comment-preview"));

export function renderQuestion(question) {
  getElement("prompt").innerHTML = question.prompt_html;
  getElement("model").innerHTML = question.model_answer_html;
  getElement("guide").innerHTML = question.guide_html;
  getElement("max-points").textContent = `of ${formatPoints(question.max_points)}`;
}

const countStudents = groups => groups.reduce((sum, group) => sum + group.students.length, 0);

// Return the number of students who still need a mark.
export function renderProgress({ groups, group: currentGroup, question }) {
  const unmarkedGroups = groups.list.filter(group => !groups.isFinal(group));
  const studentCount = countStudents(groups.list);
  // Failed code already has an automatic score, so for a test only manual marks are progress.
  const isMarked = group => (question.is_manual ? groups.isFinal(group) : groups.isMarkedManually(group));
  const markedCount = countStudents(groups.list.filter(isMarked));
  const summary = `${markedCount} of ${formatCount(studentCount, "student")} marked`;
  const remainder = unmarkedGroups.length ? `${formatCount(unmarkedGroups.length, "answer")} to go` : "all done";
  Object.assign(getElement("progress-bar"), { max: studentCount, value: markedCount });
  getElement("progress").textContent = question.is_manual ? `${summary}, ${remainder}` : `${summary} by hand`;
  const numberInput = getElement("answer-number");
  if (document.activeElement !== numberInput) numberInput.value = groups.list.indexOf(currentGroup) + 1;
  getElement("answer-count").textContent = `of ${groups.list.length}`;
  return countStudents(unmarkedGroups);
}

// `answer` is absent until it has been fetched.
export function renderAnswer(group, answer) {
  const [student] = group.students;
  const container = getElement("answer");
  container.innerHTML = answer?.answer_html ?? "";
  container.dataset.student = answer ? student : "";
  if (!answer) container.append(createNote("Loading ..."));
  else if (answer.unread_reason) container.prepend(createElement("p", { className: "warning" }, answer.unread_reason));
  else if (!answer.answer_html) container.append(createNote("No answer."));
  getElement("nearby").innerHTML = answer?.nearby_html ?? "";
  const links = (answer?.files ?? []).map(href => createElement("a", { href }, href.split("/").at(-1)));
  getElement("files").replaceChildren(links.length ? "Files: " : "", ...links);
  resolveFileLinks(getElement("page"), student, answer?.files);
  getElement("page").scrollTop = 0;
}

// Point the links in `container` whose target is one of the student's `files` at the server.
export function resolveFileLinks(container, student, files = []) {
  for (const link of container.querySelectorAll("a[href]")) {
    const path = link.getAttribute("href");
    if (files.includes(path)) link.href = getFileUrl(student, path);
  }
}

// Assigning an unchanged value would reset the selection.
function setInputValue(id, value) {
  if (getElement(id).value !== value) getElement(id).value = value;
}

export function renderMark(controller) {
  const { groups, group, draft } = controller;
  const studentCount = group.students.length;
  const groupLabel = studentCount > 1 ? `The same from ${studentCount} students` : "";
  getElement("students").textContent = formatNames(group.students) || groupLabel;
  getElement("split").hidden = studentCount === 1;
  getElement("answer").classList.toggle("marked", groups.isMarkedManually(group));
  getElement("notices").replaceChildren(...createNotices(controller));
  getElement("rubric").replaceChildren(...groups.activeItems.map((item, index) => createItemRow(controller, item, index)));
  getElement("rubric-note").textContent = describeRubric(groups);
  setInputValue("points", draft.pointsText ?? (draft.hasPoints ? formatPoints(groups.computeTotal(draft)) : ""));
  const isAdjusted = draft.itemNumbers.length && Math.abs(groups.computeAdjustment(draft)) > 1e-6;
  const itemPoints = formatPoints(groups.sumItemPoints(draft.itemNumbers));
  getElement("item-points").textContent = isAdjusted ? `(the items give ${itemPoints})` : "";
  setInputValue("comment", draft.comment);
  commentPreview.update(draft.comment);
  renderEarlierComments(controller);
}

function createNotices(controller) {
  const { groups, group } = controller;
  const mark = groups.getMark(group);
  const createWarning = (...children) => createElement("p", { className: "warning" }, ...children);
  const createInfo = text => createElement("p", {}, text);
  const notices = group.notes.map(createInfo);
  if (mark.extra_credit) {
    notices.push(createInfo(`It also has ${formatPoints(mark.extra_credit)} extra credit, which stays.`));
  }
  if (group.failure?.conflict === "mark") {
    const descriptions = new Set(Object.values(groups.getMarksByStudent(group)).map(describeMark));
    notices.push(createWarning(
      `Meanwhile someone else gave ${[...descriptions].join("; ")}. `,
      createButton("Keep theirs", () => controller.discardDraft()), " ",
      createButton("Replace it with mine", () => controller.saveCurrentGroup()),
    ));
  } else if (group.pendingCount) {
    return notices;
  } else if (mark.stale_reason) {
    notices.push(createWarning(`To mark again. ${mark.stale_reason}`));
  } else if (mark.is_automatic) {
    notices.push(createInfo(`It has ${formatPoints(mark.points)} from the grader, unless you give a mark.`));
  } else if (groups.findSuggestedMark(group)) {
    notices.push(createWarning("The same answer already has this mark. Enter gives it here too."));
  }
  return notices;
}

function describeMark({ points, comment }) {
  return (points === null ? "no mark" : formatPoints(points)) + (comment ? ` with “${comment}”` : "");
}

function createItemRow(controller, item, index) {
  const toggleButton = createElement(
    "button",
    {
      className: item.points < 0 ? "toggle deduction" : "toggle",
      ariaPressed: controller.draft.itemNumbers.includes(item.number),
      onclick: () => controller.toggleItem(item),
    },
    index < 9 && createElement("kbd", {}, index + 1),
    createElement("b", {}, (item.points > 0 ? "+" : "") + formatPoints(item.points)),
    createElement("span", { innerHTML: item.html }),
  );
  const editButton = createButton("Edit", () => controller.rubricDialog.open(item));
  editButton.className = "edit";
  return createElement("div", { className: "rubric-item" }, toggleButton, editButton);
}

function describeRubric({ activeItems, question }) {
  if (!activeItems.length) return "There is no rubric yet. Add items, or type the points.";
  const positiveSum = activeItems.reduce((sum, item) => sum + Math.max(item.points, 0), 0);
  if (!positiveSum) return "Each item comes off the full points. If none applies, press F.";
  if (question.max_points - positiveSum <= 0.005) return "";
  return `The items add up to only ${formatPoints(positiveSum)} of ${formatPoints(question.max_points)}.`;
}

// While the comment box has focus, its last line filters the list.
function renderEarlierComments(controller) {
  const container = getElement("comments");
  if (container.contains(document.activeElement)) return; // Rendering would remove the focus.
  const isTyping = document.activeElement === getElement("comment");
  const query = isTyping ? controller.draft.comment.split("\n").at(-1).trim().toLowerCase() : "";
  const matches = controller.comments.filter(text => text.toLowerCase().includes(query));
  container.replaceChildren(...matches.slice(0, MAX_LISTED_COMMENTS).map(text => {
    const key = !isTyping && COMMENT_KEYS[controller.comments.indexOf(text)];
    const onclick = () => (query ? controller.completeComment(text) : controller.toggleComment(text));
    return createElement("button", { onclick }, key && createElement("kbd", {}, key.toUpperCase()), text);
  }));
}
