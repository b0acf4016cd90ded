// The client's model of one question's answers and marks. It does not access the DOM.
//
// A group is the students who have the same answer and the same mark. Besides `students` and
// `notes` from the server, it has:
//   sameAnswerStudents  all students with this answer, including those in groups split from it
//   draft               the marker's input, until the server has stored it
//   submittedDraft      the draft of its last save, and `request`, the body of that request
//   pendingCount        the number of its queued save requests
//   failure             the `conflict` type and `alert` element of a save that failed
//
// A draft has `itemNumbers`, `adjustment`, `comment`, `hasPoints` (it amounts to a valid mark),
// `isSubmitted` and `pointsText`. Unless that is null, it is the total as the marker typed it,
// and takes precedence over `adjustment`, so that a change to the rubric cannot alter the total.

import { parseNumber } from "./dom.js";

// Marks with equal signatures look the same to a marker, given the same rubric.
const computeSignature = mark => JSON.stringify([
  mark.item_numbers, mark.adjustment, mark.comment, mark.is_final, mark.is_automatic,
  mark.stale_reason, mark.points === null,
]);

export class AnswerGroups {
  constructor({ question, groups, marks, rubric }) {
    Object.assign(this, { question, marks, rubric });
    this.list = groups.map(group => ({ ...group, sameAnswerStudents: group.students, pendingCount: 0 }));
    this.splitByMark();
  }

  get activeItems() {
    return this.rubric.filter(item => !item.is_removed);
  }

  getMark(group) {
    return this.marks[group.students[0]];
  }

  getMarksByStudent(group) {
    return Object.fromEntries(group.students.map(student => [student, this.marks[student]]));
  }

  isFinal(group) {
    return !group.failure && (group.pendingCount > 0 || this.getMark(group).is_final);
  }

  isMarkedManually(group) {
    return this.isFinal(group) && (group.pendingCount > 0 || !this.getMark(group).is_automatic);
  }

  // For an unmarked group, return the mark of another student with the same answer, if any.
  findSuggestedMark(group) {
    if (this.getMark(group).points !== null) return undefined;
    const marks = group.sameAnswerStudents.map(student => this.marks[student]);
    return marks.find(mark => mark.is_final && !mark.is_automatic);
  }

  createDraft(group) {
    const { item_numbers: itemNumbers, adjustment, comment, points } =
      this.findSuggestedMark(group) ?? this.getMark(group);
    return { itemNumbers, adjustment, comment, hasPoints: points !== null, pointsText: null };
  }

  // Return what the controls display for `group`.
  getDraft(group) {
    return group.draft ?? this.createDraft(group);
  }

  sumItemPoints(itemNumbers) {
    const selectedItems = this.activeItems.filter(item => itemNumbers.includes(item.number));
    return selectedItems.reduce((sum, item) => sum + item.points, 0);
  }

  computeAdjustment({ itemNumbers, adjustment, hasPoints, pointsText }) {
    if (pointsText === null) return adjustment;
    return hasPoints ? parseNumber(pointsText) - this.sumItemPoints(itemNumbers) : 0;
  }

  // Return the points that the server will store. Its rounding and limits must match the server's.
  computeTotal(draft) {
    const points = this.sumItemPoints(draft.itemNumbers) + this.computeAdjustment(draft);
    return points > this.question.max_points - 0.005 ? this.question.max_points : Math.max(points, 0);
  }

  // Return the groups that still need a mark, starting after `group` and wrapping around.
  listUnmarkedAfter(group) {
    const index = this.list.indexOf(group);
    const rotated = [...this.list.slice(index + 1), ...this.list.slice(0, Math.max(index, 0))];
    return rotated.filter(other => !this.isFinal(other) && !other.failure);
  }

  // Partition `group` by `getKey(student)`. The first partition keeps the group object.
  splitGroup(group, getKey) {
    const partitions = new Map();
    for (const student of group.students) {
      const key = getKey(student);
      if (!partitions.has(key)) partitions.set(key, []);
      partitions.get(key).push(student);
    }
    const [firstPartition, ...otherPartitions] = partitions.values();
    const { notes, sameAnswerStudents } = group;
    const newGroups = otherPartitions.map(students => ({ students, notes, sameAnswerStudents, pendingCount: 0 }));
    group.students = firstPartition;
    if (newGroups.length) this.list.splice(this.list.indexOf(group) + 1, 0, ...newGroups);
  }

  splitByMark() {
    for (const group of this.list.filter(({ students, draft }) => students.length > 1 && !draft)) {
      this.splitGroup(group, student => computeSignature(this.marks[student]));
    }
  }

  // Merge `marks` from the server, and return whether any student's work has changed. A mark that
  // the marker may be about to overwrite keeps its old version, so that saving reports a conflict.
  mergeMarks(marks, currentGroup, isOutdated) {
    let hasNewWork = Object.keys(marks).length !== Object.keys(this.marks).length;
    for (const group of this.list) {
      const isBeingEdited = group === currentGroup || group.draft;
      for (const student of group.students) {
        if (isOutdated(student)) continue;
        const [oldMark, newMark] = [this.marks[student], marks[student]];
        if (newMark?.work_digest !== oldMark.work_digest) hasNewWork = true;
        else if (!isBeingEdited || computeSignature(newMark) === computeSignature(oldMark)) {
          this.marks[student] = newMark;
        }
      }
    }
    this.splitByMark();
    return hasNewWork;
  }

  // Return the distinct comments, most frequent first.
  listComments() {
    const useCounts = new Map();
    for (const { comment } of this.list.map(group => this.getMark(group))) {
      if (comment) useCounts.set(comment, (useCounts.get(comment) ?? 0) + 1);
    }
    return [...useCounts.keys()].sort((a, b) => useCounts.get(b) - useCounts.get(a));
  }
}
