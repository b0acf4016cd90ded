<?xml version="1.0" encoding="UTF-8"?>
<quiz>
{% for group in groups %}
  <question type="category">
    <category><text>top/{{ lab }}/{{ group.topic }}</text></category>
  </question>
  {% for question in group.questions %}
  <question type="multichoice">
    <name><text>{{ group.topic }} {{ "%02d" | format(loop.index) }}</text></name>
    <questiontext format="html"><text>{{ question.text | lms_html }}</text></questiontext>
    <generalfeedback format="html"><text>{{ question.explanation | lms_html }}</text></generalfeedback>
    <defaultgrade>1</defaultgrade>
    <single>true</single>
    <shuffleanswers>true</shuffleanswers>
    <answernumbering>ABCD</answernumbering>
    {% for option in question.options %}
    <answer fraction="{{ 100 if loop.index0 == question.answer_index else 0 }}" format="html">
      <text>{{ option.text | lms_html }}</text>
      <feedback format="html"><text>{{ option.explanation | lms_html }}</text></feedback>
    </answer>
    {% endfor %}
  </question>
  {% endfor %}
{% endfor %}
</quiz>
