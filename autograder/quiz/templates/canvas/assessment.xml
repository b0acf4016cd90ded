{% macro render_material(html) %}<material><mattext texttype="text/html">{{ html | forceescape }}</mattext></material>{% endmacro %}
{# Canvas unwraps an element without attributes, and then takes its escaped HTML for plain text. #}
{% macro render_feedback(identifier, text) %}<itemfeedback ident="{{ identifier }}"><flow_mat>{{ render_material('<div class="explanation">' + text | lms_html + "</div>") }}</flow_mat></itemfeedback>{% endmacro %}
<?xml version="1.0" encoding="UTF-8"?>
<questestinterop xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2">
<assessment ident="{{ quiz_id }}" title="{{ lab }}: concepts">
<section ident="root_section">
{% for group in groups %}
<section ident="{{ lab | identifier(group.topic) }}" title="{{ group.topic }}">
  <selection_ordering>
    <selection>
      <selection_number>1</selection_number>
      <selection_extension><points_per_item>1</points_per_item></selection_extension>
    </selection>
  </selection_ordering>
  {% for question in group.questions %}
  <item ident="{{ lab | identifier(group.topic, loop.index) }}" title="{{ group.topic }} {{ "%02d" | format(loop.index) }}">
    <itemmetadata>
      <qtimetadata>
        <qtimetadatafield><fieldlabel>question_type</fieldlabel><fieldentry>multiple_choice_question</fieldentry></qtimetadatafield>
        <qtimetadatafield><fieldlabel>points_possible</fieldlabel><fieldentry>1</fieldentry></qtimetadatafield>
      </qtimetadata>
    </itemmetadata>
    <presentation>
      {{ render_material(question.text | lms_html) }}
      <response_lid ident="response1" rcardinality="Single">
        <render_choice>
          {% for option in question.options %}
          <response_label ident="{{ 1000 + loop.index0 }}">{{ render_material(option.text | lms_html) }}</response_label>
          {% endfor %}
        </render_choice>
      </response_lid>
    </presentation>
    <resprocessing>
      <outcomes><decvar varname="SCORE" vartype="Decimal" minvalue="0" maxvalue="100"/></outcomes>
      <respcondition continue="Yes">
        <conditionvar><other/></conditionvar>
        <displayfeedback feedbacktype="Response" linkrefid="general_fb"/>
      </respcondition>
      {% for option in question.options %}
      {% if option.explanation %}
      <respcondition continue="Yes">
        <conditionvar><varequal respident="response1">{{ 1000 + loop.index0 }}</varequal></conditionvar>
        <displayfeedback feedbacktype="Response" linkrefid="{{ 1000 + loop.index0 }}_fb"/>
      </respcondition>
      {% endif %}
      {% endfor %}
      {# The importer takes an option's weight from its last condition, so the score comes last. #}
      <respcondition continue="No">
        <conditionvar><varequal respident="response1">{{ 1000 + question.answer_index }}</varequal></conditionvar>
        <setvar varname="SCORE" action="Set">100</setvar>
      </respcondition>
    </resprocessing>
    {{ render_feedback("general_fb", question.explanation) }}
    {% for option in question.options %}
    {% if option.explanation %}
    {{ render_feedback((1000 + loop.index0) ~ "_fb", option.explanation) }}
    {% endif %}
    {% endfor %}
  </item>
  {% endfor %}
</section>
{% endfor %}
</section>
</assessment>
</questestinterop>
