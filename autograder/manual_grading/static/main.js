// Routing, tabs and keyboard shortcuts. The URL fragment selects the view.

import { sendRequest, toggleNames } from "./api.js";
import { createElement, formatFragment, getElement, showError, showInViewer } from "./dom.js";
import { QuestionController } from "./question_controller.js";
import { COMMENT_KEYS } from "./question_view.js";
import { closeEditors, hasPendingWrites, hasUnsavedInput, waitForWrites } from "./save_queue.js";
import { createAttentionTable, createMistakeTable } from "./tables.js";

let overview = null;
let controller = null; // Null unless the question view is open.
let tableName = null; // "code" or "attention", if one of those views is open.
let navigationCount = 0;

async function openView(event) {
  const navigationId = ++navigationCount;
  controller?.saveBeforeLeaving();
  while (hasPendingWrites()) await waitForWrites();
  if (hasUnsavedInput() && !confirm("Some of what you entered here is not saved. Discard it?")) {
    return history.replaceState(null, "", event.oldURL);
  }
  closeEditors();
  controller = null;
  showSection("loading");
  const { view, key, cause, student } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const response = await (view ? sendRequest("get_overview") : sendRequest("get_question", { key, cause }));
  if (navigationId !== navigationCount) return;
  overview = response;
  tableName = view ?? (response.question ? null : "code");
  if (student && !response.groups?.some(group => group.students.includes(student))) {
    // Opening another answer instead would give this student's points to someone else.
    renderListing("That student's work has changed, or no longer needs a mark. See Attention.");
  } else if (response.groups?.length) {
    showSection("marking");
    controller = new QuestionController(response, student, updateUnmarkedCount);
  } else {
    renderListing();
  }
}

function updateUnmarkedCount(unmarkedCount) {
  const question = overview.questions.find(({ key }) => key === overview.question.key);
  if (question) question.unmarked_count = unmarkedCount;
  renderTabs();
}

function updateOverview(newOverview) {
  overview = newOverview;
  renderListing();
}

function showSection(visibleId) {
  for (const id of ["loading", "marking", "listing"]) getElement(id).hidden = id !== visibleId;
}

// Render the open table, or `message` if a question with no answer to show was requested.
function renderListing(message = "") {
  const focusedElement = document.activeElement;
  const defaultMessage = `There is no graded work to mark here.${overview.attention.length ? " See Attention." : ""}`;
  let content = [createElement("p", {}, message || defaultMessage)];
  if (tableName === "code") content = createMistakeTable(overview.mistakes, updateOverview);
  if (tableName === "attention") content = createAttentionTable(overview.attention);
  getElement("listing").replaceChildren(...content);
  showSection("listing");
  focusedElement.focus({ preventScroll: true }); // Moving a rule form into the new table blurs it.
  renderTabs();
}

function renderTabs() {
  const createTab = (title, parameters, isCurrent, count) => createElement(
    "a", { href: formatFragment(parameters), ariaCurrent: isCurrent ? "page" : null },
    title, count > 0 && createElement("b", {}, count),
  );
  const { questions, question, attention } = overview;
  const attentionCount = attention.reduce((sum, entry) => sum + entry.students.length, 0);
  const tabs = [
    ...questions.map(({ key, title, unmarked_count }) => createTab(title, { key }, key === question?.key, unmarked_count)),
    createTab("Code", { view: "code" }, tableName === "code" || question?.is_manual === false),
    createTab("Attention", { view: "attention" }, tableName === "attention", attentionCount),
  ];
  const container = getElement("tabs");
  if (tabs.map(tab => tab.outerHTML).join("") !== container.innerHTML) container.replaceChildren(...tabs);
}

function renderNames() {
  if (controller) controller.render();
  else if (tableName === "attention") renderListing();
}

const GLOBAL_SHORTCUTS = {
  n: () => toggleNames().then(renderNames, showError),
  "?": () => showInViewer(getElement("keys").content.cloneNode(true)),
};
const QUESTION_SHORTCUTS = {
  Enter: () => controller.saveAndAdvance(),
  ArrowLeft: () => controller.navigateBy(-1),
  ArrowRight: () => controller.navigateBy(1),
  Escape: () => controller.confirmDiscard(),
  ".": () => controller.repeatLastMark(),
  a: () => controller.rubricDialog.open(),
  c: () => getElement("comment").focus(),
  f: () => controller.giveFullPoints(),
  p: () => getElement("points").select(),
  s: () => controller.splitCurrentGroup(),
  v: () => controller.showNotebook().catch(showError),
  z: () => controller.undoLastChange(),
};
for (const digit of "0123456789") QUESTION_SHORTCUTS[digit] = () => controller.handleDigit(Number(digit));
for (const [index, key] of [...COMMENT_KEYS].entries()) {
  QUESTION_SHORTCUTS[key] = () => controller.toggleComment(controller.comments[index]);
}

const findShortcut = key => (overview && GLOBAL_SHORTCUTS[key]) || (controller && QUESTION_SHORTCUTS[key]);

// Return the handler for a key that was pressed in an input or on one of the earlier comments.
function findInputShortcut({ target, key, shiftKey }) {
  if (!controller) return null;
  if (key === "Escape") return () => target.blur();
  if (target.matches("#comments button")) {
    const sibling = { ArrowDown: target.nextSibling, ArrowUp: target.previousSibling }[key];
    return sibling && (() => sibling.focus());
  }
  if (key === "Enter" && target.id === "answer-number") return () => controller.navigateTo(Number(target.value) - 1);
  if (key === "Enter" && !shiftKey) return QUESTION_SHORTCUTS.Enter;
  if (target.id === "points" && `c${COMMENT_KEYS}`.includes(key)) return QUESTION_SHORTCUTS[key];
  const isAtCommentEnd = target.id === "comment" && target.selectionStart === target.value.length;
  return key === "ArrowDown" && isAtCommentEnd && (() => getElement("comments").firstChild?.focus());
}

addEventListener("keydown", event => {
  const { target, key, code } = event;
  if (document.querySelector("dialog[open]") || event.isComposing) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  let handler = findShortcut(key.length === 1 ? key.toLowerCase() : key);
  // On a French keyboard layout the digits need Shift, so fall back to the physical key.
  if (!handler && /^Digit\d$/.test(code)) handler = findShortcut(code.at(-1));
  if (target.matches("input, textarea, #comments button")) handler = findInputShortcut(event);
  else if (key === "Enter" && target.matches("button, a")) handler = null;
  if (!handler) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("Arrow")) handler();
});

// A click does not focus a button, so that Enter still saves the mark.
addEventListener("mousedown", event => {
  if (event.target.closest("#marking button, header button")) event.preventDefault();
});
addEventListener("click", ({ target }) => {
  const key = target.closest("[data-key]")?.dataset.key;
  if (target.closest("[data-key], .toggle") && !target.closest("button:focus")) document.activeElement.blur();
  if (key) findShortcut(key)?.();
  if (target.matches("#page img")) showInViewer(target.cloneNode());
  target.closest("#marking a, #viewer a, .preview a")?.setAttribute("target", "_blank");
}, true);
addEventListener("beforeunload", event => {
  if (hasPendingWrites() || hasUnsavedInput()) event.preventDefault();
});
getElement("close").onclick = () => getElement("viewer").close();
getElement("points").oninput = ({ target }) => controller.setPointsText(target.value);
getElement("comment").oninput = ({ target }) => controller.updateDraft({ comment: target.value });
getElement("comment").onblur = ({ relatedTarget }) => {
  if (!getElement("comments").contains(relatedTarget)) controller?.render();
};

const handleNavigation = event => openView(event).catch(error => {
  showSection("");
  showError(error);
});
addEventListener("hashchange", handleNavigation);
handleNavigation();
